"""Pooling descriptors into a page's vector, and whitening those vectors."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from writerid_core.blocks import LocalBlocks
from writerid_core.matching.cosine import quantise, unit_rows
from writerid_core.models.vlad import RIDGE, aggregate, attribute, fit_vocabulary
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
