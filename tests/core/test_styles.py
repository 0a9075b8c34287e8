import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import additive_chi2_kernel

from writerid_core.matching.feedback import feature_weights, moved_query
from writerid_core.models.styles import chi_square_kmeans, principal_plane


def histograms(sizes):
    random = np.random.default_rng(0)
    styles = np.repeat(np.arange(len(sizes)), sizes)
    shapes = random.dirichlet(np.ones(30), len(sizes))
    return np.float32([random.dirichlet(300 * shapes[style]) for style in styles]), styles


def test_styles_are_recovered_largest_first():
    rows, styles = histograms([10, 30, 20])
    classes, typical = chi_square_kmeans(rows, 3, seed=0)
    assert adjusted_rand_score(styles, classes) == 1
    assert np.bincount(classes).tolist() == [30, 20, 10]
    assert classes[typical].tolist() == [0, 1, 2]


def test_every_row_is_nearest_its_own_mean_by_chi_square():
    rows = np.random.default_rng(1).dirichlet(np.ones(8), 200).astype(np.float32)
    classes, _ = chi_square_kmeans(rows, 6, seed=0)
    means = np.array([rows[classes == each].mean(axis=0) for each in range(6)])
    np.testing.assert_array_equal(additive_chi2_kernel(rows, means).argmax(axis=1), classes)


def test_too_few_rows_give_fewer_classes():
    classes, typical = chi_square_kmeans(histograms([1, 1])[0], 5, seed=0)
    assert (classes.tolist(), typical.tolist()) == ([0, 1], [0, 1])


def test_the_plane_is_scikit_learns():
    rows = histograms([10, 10, 10])[0]
    expected = PCA(2).fit_transform(np.sqrt(rows))
    np.testing.assert_allclose(principal_plane(rows), expected, atol=1e-4)


def test_a_query_moves_by_each_level():
    query, judged = np.array([1.0, 0.0]), np.array([[0.0, 1.0]])
    moved = [moved_query(query, judged, np.array([level])) for level in (3, 1, 0, -1, -3)]
    assert [row[1] for row in moved] == pytest.approx([0.5, 0.25, 0, -0.15, -0.3])
    assert [row.sum() for row in moved] == pytest.approx([1] * 5)


def test_a_feature_gains_the_scores_of_the_pages_that_it_ranks_first():
    distances = np.tile(np.arange(20.0), (3, 1))
    distances[1, 1] = distances[2, 0] = 99  # each misses one of the two judged pages
    weights = feature_weights(distances, np.array([3, -3]), np.ones(3))
    assert weights == pytest.approx(np.array([6, 9, 3]) / 18)


@pytest.mark.parametrize("scores", [[], [0], [-3]])
def test_weights_stay_when_nothing_tells_the_features_apart(scores):
    weights = feature_weights(np.zeros((2, 4)), np.array(scores, int), np.array([1.0, 3.0]))
    assert weights.tolist() == [0.25, 0.75]
