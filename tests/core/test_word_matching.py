import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from writerid_core.matching.words import bit_correlation, compare_wmr, word_distances
from writerid_core.matching.words_elastic import point_matching, time_warping


def test_equation_2_is_half_of_scipys_correlation_distance():
    bits = np.random.default_rng(0).random((9, 1024)) < np.linspace(0.1, 0.9, 9)[:, None]
    packed = np.packbits(bits, axis=1)
    expected = cdist(bits[:4], bits, "correlation") / 2
    assert bit_correlation(packed[:4], packed) == pytest.approx(expected, abs=1e-6)


def test_constant_bits_correlate_with_nothing_and_lengths_must_agree():
    rows = np.uint8([[0] * 8, [255] * 8, [5] * 8])
    assert (bit_correlation(rows[:2], rows) == 0.5).all()
    with pytest.raises(ValueError, match="length"):
        bit_correlation(rows, np.hstack([rows, rows]))


def test_equation_1_worked_by_hand():
    query = np.float32([[1, 0, 0], [1, 0, 0], [0.1, 0, 0]])
    references = [
        np.float32([[1, 1, 1], [1, 2, 2], [1, 50, 50]]),  # the query is unsure of the third
        np.float32([[0, 1, 1], [1, 2, 2], [1, 50, 50]]),  # only the second counts
        np.float32([[0, 1, 1], [0, 2, 2], [1, 6, 6]]),  # none is sure, so all count
        np.float32([[1, 3, 4]]),
    ]
    assert word_distances([query], references, compare_wmr)[0] == pytest.approx([3, 4, 6, 7])


def test_a_pair_does_not_depend_on_its_company():
    random = np.random.default_rng(1)
    words = [random.random((random.integers(1, 5), 75), np.float32) for _ in range(300)]
    together = word_distances(words[:5], words, compare_wmr)
    for j in (0, 255, 256, 299):
        assert word_distances([words[3]], [words[j]], compare_wmr) == together[3, j]
    assert word_distances([], words, compare_wmr).shape == (0, 300)


def cheapest_path(costs, band):
    totals = {(-1, -1): 0}
    for i, j in np.ndindex(costs.shape):
        if abs(i - j) <= band:
            before = [(i - 1, j), (i, j - 1), (i - 1, j - 1)]
            totals[i, j] = costs[i, j] + min(totals.get(cell, np.inf) for cell in before)
    return totals[i, j]


@pytest.mark.parametrize("band", [0, 1, 3, 20])
def test_time_warping_follows_the_recurrence(band):
    rows = np.random.default_rng(band).random((6, 3, 11), np.float32)
    expected = [[cheapest_path(cdist(a.T, b.T, "cityblock"), band) for b in rows] for a in rows[:3]]
    assert time_warping(rows[:3], rows, band) == pytest.approx(np.array(expected), rel=1e-5)


def test_time_warping_forgives_a_delay():
    rows = np.float32([[[0, 5, 0, 0, 0]], [[0, 0, 0, 5, 0]]])
    assert [time_warping(rows[:1], rows[1:], band).item() for band in (1, 2)] == [10, 0]


@pytest.mark.parametrize("points", [1, 5, 16])
def test_point_matching_agrees_with_scipys_assignment(points):
    shapes = np.random.default_rng(points).random((20, 8, points), np.float32)

    def expected(a, b):
        costs = cdist(a[2:].T, b[2:].T, "sqeuclidean")
        return (costs + cdist(a[:2].T, b[:2].T))[linear_sum_assignment(costs)].mean()

    reference = np.array([[expected(a, b) for b in shapes] for a in shapes])
    assert point_matching(shapes, shapes) == pytest.approx(reference, abs=1e-5)


def test_point_matching_ends_on_ties_and_on_nonsense():
    shapes = np.float32([0, np.nan, np.inf])[:, None, None] * np.ones((4, 6), np.float32)
    distances = point_matching(shapes, shapes).ravel()
    assert distances[0] == 0
    assert not np.isfinite(distances[1:]).any()
