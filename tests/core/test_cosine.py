"""Cosine distance between int8 rows, and reranking by it."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from writerid_core.evaluation.scores import Scores
from writerid_core.matching.cosine import cosine_distances, paired_distances, quantise
from writerid_core.matching.rerank import NEIGHBOURS, rerank


@pytest.mark.parametrize("width", [1, 37, 1024, 1500])
def test_distances_agree_with_scipy_and_are_the_same_in_any_tile(width):
    rows = np.random.default_rng(0).integers(1, 128, (1100, width)).astype(np.int8)
    rows[::2] *= -1
    rows[0], rows[1] = -128, 127
    whole = cosine_distances(rows[:40], rows)
    np.testing.assert_allclose(whole, cdist(rows[:40], rows, "cosine"), atol=2e-7)
    assert np.array_equal(cosine_distances(rows[:2], rows[::3]), whole[:2, ::3])
    assert np.array_equal(cosine_distances(rows, rows[:40]).T, whole)
    assert not whole.diagonal().any()


def test_rows_of_different_lengths_are_refused():
    with pytest.raises(ValueError, match="cannot compare"):
        cosine_distances(np.ones((1, 3), np.int8), np.ones((1, 4), np.int8))


def test_paired_distances():
    rows = np.int8([[3, 4], [-4, 3], [6, 8]])
    distances = paired_distances(rows, np.array([[1, 2], [0, -1], [0, 1]]))
    np.testing.assert_allclose(distances, [[1, 0], [1, 2], [0, 1]], atol=1e-7)


def reranked(rows):
    distances = cosine_distances(rows, rows)
    np.fill_diagonal(distances, np.inf)
    nearest = distances.argsort(axis=1)[:, : min(NEIGHBOURS, len(rows) - 1)]
    return rerank(rows, nearest, np.take_along_axis(distances, nearest, axis=1))


def collection(pages_each, noise):
    random = np.random.default_rng(0)
    writers = np.repeat(np.arange(60), pages_each)
    rows = random.normal(size=(60, 256))[writers] + noise * random.normal(size=(len(writers), 256))
    return quantise(rows), writers


def mean_precision(rows, writers):
    return Scores.from_matrix(cosine_distances(rows, rows), writers).mean_average_precision


def test_reranking_gathers_a_writers_pages():
    rows, writers = collection(5, noise=2)
    assert mean_precision(reranked(rows), writers) > mean_precision(rows, writers) + 0.05


def test_reranking_does_not_hurt_pairs():
    rows, writers = collection(2, noise=1.6)
    assert mean_precision(reranked(rows), writers) >= mean_precision(rows, writers) > 0.9


@pytest.mark.parametrize("count", [1, 2])
def test_too_few_pages_to_rerank_stay_as_they_are(count):
    rows = collection(1, noise=0)[0][:count]
    assert np.array_equal(reranked(rows), rows)


def test_missing_neighbours_are_ignored_and_impossible_ones_refused():
    rows = collection(1, noise=0)[0][:3]
    assert np.array_equal(rerank(rows, np.full((3, 4), -1), np.full((3, 4), np.inf)), rows)
    with pytest.raises(ValueError, match="does not fit"):
        rerank(rows, np.full((3, 4), 3), np.ones((3, 4)))
