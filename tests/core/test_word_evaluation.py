import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import nan_euclidean_distances
from sklearn.neighbors import KNeighborsClassifier

from writerid_core.evaluation.words import (
    MOST_PAIRS,
    balanced_pairs,
    identify,
    verify,
    weighted_minkowski,
)

NAN = np.nan


def test_identification_worked_by_hand():
    distances = np.array(
        [
            [[2, 1], [5, 5], [1, 2]],  # wrong, a tie, and a writer with no reference
            [[1, 9], [NAN, NAN], [1, 2]],  # right, and a query without the word
            np.full((3, 2), NAN),
        ]
    )
    found = identify(distances, np.array([0, 1, 2]), np.array([0, 1]))
    np.testing.assert_equal(found.each_word, [0, 1, NAN])
    assert found.order.tolist() == [1, 0, 2]
    assert found.accumulated.tolist() == [1, 0.5, 0.5]


def test_identification_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    writers = np.arange(120) % 40
    words = random.normal(size=(4, 40, 2))[:, writers] + random.normal(0, 0.6, (4, 120, 2))
    distances = np.array([cdist(word, word) for word in words])
    found = identify(distances[:, :40, 40:], writers[:40], writers[40:])
    for count, accuracy in enumerate(found.accumulated, 1):
        means = distances[found.order[:count]].mean(axis=0)
        nearest = KNeighborsClassifier(1, metric="precomputed").fit(means[40:, 40:], writers[40:])
        assert accuracy == nearest.score(means[:40, 40:], writers[:40])


@pytest.mark.parametrize("documents", [60, 20_000])
def test_pairs_are_balanced_distinct_and_from_disjoint_writers(documents):
    writers = np.random.default_rng(0).integers(20, size=documents)
    pairs = balanced_pairs(writers)
    both = np.column_stack([pairs.first, pairs.second])
    assert (pairs.first != pairs.second).all()
    assert len(np.unique(np.sort(both), axis=0)) == len(both) <= 4 * MOST_PAIRS
    assert np.array_equal(pairs.same, writers[pairs.first] == writers[pairs.second])
    assert pairs.same[pairs.training].mean() == pairs.same[~pairs.training].mean() == 0.5
    assert not np.intersect1d(writers[both[pairs.training]], writers[both[~pairs.training]]).size


def test_every_same_writer_pair_of_a_small_collection_is_used():
    assert balanced_pairs(np.arange(30) % 10).same.sum() == 30


@pytest.mark.parametrize("writers", [[], [0] * 9, range(50), [0, 0, 1, 1, 2, 2]])
def test_too_few_pairs_are_refused(writers):
    with pytest.raises(ValueError, match="more writers"):
        balanced_pairs(np.array(writers, int))


def test_the_minkowski_distance_skips_missing_words_as_scikit_learn_does():
    random = np.random.default_rng(0)
    rows = np.where(random.random((30, 4)) < 0.4, NAN, random.random((30, 4)))
    deviations = np.array([1, 2, 0.5, 3])
    expected = nan_euclidean_distances(rows / deviations) / 2
    np.testing.assert_allclose(weighted_minkowski(rows, rows, deviations), expected, atol=1e-6)


@pytest.mark.parametrize("as_vectors", [True, False])
def test_verification_agrees_with_scikit_learn(as_vectors):
    pairs = balanced_pairs(np.arange(240) % 80)
    noise = np.random.default_rng(0).normal(size=(3, len(pairs.same)))
    distances = (6 + noise - pairs.same) * [[1], [10], [100]]
    vectors = distances.T / distances.T[pairs.training].std(axis=0)
    if not as_vectors:
        vectors = np.linalg.norm(vectors, axis=1, keepdims=True)
    # A little more weight on the nearest settles a split vote and changes no other.
    model = KNeighborsClassifier(6, weights=lambda d: np.ones_like(d) + 0.1 * np.eye(1, 6))
    model.fit(vectors[pairs.training], pairs.same[pairs.training])
    expected = model.score(vectors[~pairs.training], pairs.same[~pairs.training])
    assert verify(distances, pairs, as_vectors=as_vectors).accumulated[-1] == expected


def test_verification_copes_with_missing_and_constant_words():
    pairs = balanced_pairs(np.arange(240) % 80)
    distances = np.array([2.0 - pairs.same, np.full(480, NAN), np.ones(480)])
    distances[:, ::5] = NAN
    found = verify(distances, pairs)
    assert found.each_word[0] == 1
    assert np.isnan(found.each_word[1])
    assert found.each_word[2] == pytest.approx(0.5, abs=0.1)
    assert found.accumulated.tolist() == [1, 1, 1]
