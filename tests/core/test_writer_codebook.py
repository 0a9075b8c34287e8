import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn.cluster import AgglomerativeClustering
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

from writerid_core.models import writer_codebook as core
from writerid_core.models.writer_codebook_clustering import THRESHOLDS, cluster_fragments

POINTS = np.random.default_rng(0).random((200, 3), np.float32)


def codebook(classes, seed, fragments=700):
    random = np.random.default_rng(seed)
    labels = random.integers(-1, classes, fragments)
    points = random.normal(0, 0.3, (classes, 16))[labels] + random.normal(0, 0.2, (fragments, 16))
    return core.Codebook(np.ascontiguousarray(points.T, np.float32), labels)


def members(page):
    return [page.fragments.T[page.classes == i] for i in range(page.classes.max() + 1)]


@pytest.mark.parametrize("method", THRESHOLDS)
def test_every_clustering_finds_well_parted_groups(method):
    groups = np.arange(200) % 7
    labels = cluster_fragments(POINTS + np.float32(10 * groups[:, None]), method, 3.0)
    assert adjusted_rand_score(groups, labels) == 1
    assert set(labels) == set(range(7))
    for count in range(3):
        assert cluster_fragments(POINTS[:count], method, 3.0).tolist() == [0] * count


def test_sequential_clustering_follows_the_running_mean():
    points = np.float32([[0], [2], [2.9], [-1]])
    assert cluster_fragments(points, "sequential", 2.0).tolist() == [0, 0, 0, 1]


def test_multi_phase_clusters_are_finer_and_seeded():
    labels = cluster_fragments(POINTS, "multi-phase", 0.4, seed=1)
    assert labels.max() > cluster_fragments(POINTS, "sequential", 0.4).max()
    assert np.bincount(labels).all()
    np.testing.assert_array_equal(labels, cluster_fragments(POINTS, "multi-phase", 0.4, seed=1))


def test_average_link_is_scikit_learns():
    peer = AgglomerativeClustering(None, linkage="average", distance_threshold=0.3).fit(POINTS)
    assert adjusted_rand_score(peer.labels_, cluster_fragments(POINTS, "average-link", 0.3)) == 1


def test_mst_clusters_are_the_trees_left_when_long_edges_go():
    tree = minimum_spanning_tree(cdist(POINTS, POINTS)).toarray()
    trees = connected_components(tree * (tree <= 0.12), directed=False)[1]
    assert adjusted_rand_score(trees, cluster_fragments(POINTS, "mst", 0.12)) == 1


def test_principal_axes_are_scikit_learns():
    rows = np.random.default_rng(0).normal(size=(500, 20)) * np.arange(1, 21) + 3
    mean, axes = core.principal_axes(500, rows.sum(axis=0), rows.T @ rows)
    np.testing.assert_allclose(
        abs((rows - mean) @ axes), abs(PCA(16).fit_transform(rows)), atol=1e-3
    )


def test_chi_square_is_equation_3_25():
    query, reference = codebook(10, 1), codebook(12, 2)
    means = [rows.mean(axis=0) for rows in members(reference)]
    p = np.bincount(cdist(query.fragments.T, means).argmin(axis=1), minlength=12) / 700
    q = np.array([len(rows) for rows in members(reference)]) / (reference.classes >= 0).sum()
    assert core.chi_square_distance(query, reference) == pytest.approx(
        ((p - q) ** 2 / (p + q)).sum()
    )


def test_bayesian_distance_is_equation_3_21():
    query, reference = codebook(10, 1), codebook(12, 2, fragments=100)
    means = [rows.mean(axis=0) for rows in members(query)]
    floor = core.ADDED_VARIANCE * np.eye(16)
    scores = [
        multivariate_normal(rows.mean(axis=0), np.cov(rows.T, bias=True) + floor).logpdf(means)
        + np.log(len(rows) / (reference.classes >= 0).sum())
        for rows in members(reference)
    ]
    best = np.average(np.max(scores, axis=0), weights=[len(rows) for rows in members(query)])
    cost = multivariate_normal(cov=floor).logpdf(np.zeros(16)) - best
    assert core.bayesian_distance(query, reference) == pytest.approx(2 * cost / (cost + 16), 1e-4)


@pytest.mark.parametrize("distance", [core.chi_square_distance, core.bayesian_distance])
def test_class_count_filter(distance):
    kept = [count for count in range(4, 17) if distance(codebook(10, 1), codebook(count, 2)) < 2]
    assert kept == list(range(6, 15))
