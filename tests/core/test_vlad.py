"""Pooling descriptors into a page's vector, and whitening those vectors."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from writerid_core.blocks import LocalBlocks
from writerid_core.matching.cosine import quantise, unit_rows
from writerid_core.models.centring import fit_centring
from writerid_core.models.vlad import HALF_TRUST, RIDGE, aggregate, attribute, fit_vocabulary
from writerid_core.models.whitening import DIMENSIONS, fit_whitening, whiten


@pytest.fixture(scope="module")
def described():
    descriptors = np.random.default_rng(0).random((900, 20), np.float32)
    return descriptors[:300], fit_vocabulary(
        LocalBlocks(np.array_split(descriptors, 3)), 12, 5, seed=0
    )


def test_each_cluster_is_a_ridge_regression_of_one_on_its_residuals(described):
    descriptors, vocabulary = described
    points = normalize((descriptors - vocabulary.mean) @ vocabulary.axes)
    labels = cdist(points, vocabulary.centres).argmin(axis=1)
    for cluster, row in enumerate(aggregate(descriptors, vocabulary)):
        residuals = normalize(points[labels == cluster] - vocabulary.centres[cluster])
        expected = Ridge(RIDGE, fit_intercept=False).fit(residuals, np.ones(len(residuals))).coef_
        expected *= np.sqrt(len(residuals) / (len(residuals) + HALF_TRUST) / (expected @ expected))
        assert np.linalg.norm(row - expected) < 0.04 * np.linalg.norm(expected)


def test_terms_add_up_to_the_weighted_aggregate(described):
    weights = aggregate(*described)
    assert attribute(*described, weights).sum() == pytest.approx((weights**2).sum(), rel=0.02)


def test_no_descriptors_give_zeros(described):
    descriptors, vocabulary = described
    assert not aggregate(descriptors[:0], vocabulary).any()


def pairs_of_pages(count, random):
    """Rows 2i and 2i + 1 share a hand, under a far stronger nuisance in three directions."""
    hands = np.repeat(random.normal(size=(count, 3000)), 2, axis=0)
    amounts = normalize(random.normal(size=(2 * count, 3)))
    nuisance = amounts @ np.random.default_rng(9).normal(size=(3, 3000))
    return quantise(hands + random.normal(size=hands.shape) + 2.5 * nuisance)


def mates_found(rows):
    cosines = unit_rows(rows) @ unit_rows(rows).T - 2 * np.eye(len(rows))
    return np.mean(cosines.argmax(axis=1) == np.arange(len(rows)) ^ 1)


def test_whitening_removes_what_all_pages_share_also_from_new_pages():
    random = np.random.default_rng(0)
    sample, new = pairs_of_pages(60, random), pairs_of_pages(60, random)
    whitening = fit_whitening(np.array_split(sample, 3), seed=0)
    assert mates_found(new) < 0.5
    fitted, later = unit_rows(whiten(sample, whitening)), unit_rows(whiten(new, whitening))
    assert fitted.shape == (120, DIMENSIONS)
    assert mates_found(fitted) == mates_found(later) == 1
    inside, outside = (np.vecdot(rows[::2], rows[1::2]).mean() for rows in (fitted, later))
    assert 0.7 < outside / inside < 1.5


def pages_of_hands(sizes, random):
    writers = np.repeat(np.arange(len(sizes)), sizes)
    hands = random.normal(size=(len(sizes), 3000))[writers]
    return quantise(hands + random.normal(size=hands.shape)), writers


@pytest.mark.parametrize("sizes", [[150, 40, *[2] * 30], [60, 60]])
def test_whitening_does_not_cancel_a_hand_with_many_pages(sizes):
    vectors, writers = pages_of_hands(sizes, np.random.default_rng(0))
    pages = unit_rows(whiten(vectors, fit_whitening([vectors], seed=0)))
    cosines, same = pages @ pages.T, writers[:, None] == writers
    assert cosines[same].min() > cosines[~same].max()


def test_a_script_of_many_hands_is_not_taken_for_one():
    random = np.random.default_rng(0)
    vectors = pages_of_hands([2] * 60, random)[0].astype(np.float32)
    vectors[:50] += 40 * random.normal(size=3000)
    assert not fit_centring(unit_rows(vectors) @ unit_rows(vectors).T).hands


def test_centring_is_one_linear_map():
    random = np.random.default_rng(0)
    pages = unit_rows(pages_of_hands([20, 12, 2, 2, 1], random)[0])
    centring, mixes = fit_centring(pages @ pages.T), random.normal(size=(3, len(pages)))
    assert sorted(len(rows) for rows, _ in centring.hands) == [12, 20]
    centred = centring.centred(pages)
    np.testing.assert_allclose(centring.products(pages @ pages.T), centred @ centred.T, atol=1e-5)
    np.testing.assert_allclose(centring.uncentred(mixes) @ pages, mixes @ centred, atol=1e-5)
