import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from writerid_core.blocks import LocalBlocks
from writerid_core.models.kmeans import kmeans, nearest_centres


def blobs(seed, count=6000, centres=40):
    random = np.random.default_rng(seed)
    means = random.normal(size=(centres, 16))
    return np.float32(means[random.integers(centres, size=count)] + random.normal(size=(count, 16)))


@pytest.mark.parametrize("seed", range(3))
def test_inertia_is_within_two_percent_of_scikit_learn(seed):
    points = blobs(seed)
    centres = kmeans(LocalBlocks(np.array_split(points, 7)), 30, seed)
    inertia = (cdist(points, centres).min(axis=1) ** 2).sum()
    assert inertia < 1.02 * KMeans(30, random_state=seed).fit(points).inertia_


def test_nearest_centres_agree_with_scipy():
    points, centres = blobs(0, 3000), blobs(1, 50)
    labels, squared = nearest_centres(points, centres)
    expected = cdist(points, centres, "sqeuclidean")
    np.testing.assert_allclose(squared, expected.min(axis=1), rtol=1e-4)
    np.testing.assert_allclose(expected[np.arange(3000), labels], squared, rtol=1e-4)


def test_the_seed_decides_the_result():
    blocks = LocalBlocks(np.array_split(blobs(0, 1000), 3))
    np.testing.assert_array_equal(kmeans(blocks, 9, 5), kmeans(blocks, 9, 5))
    assert not np.array_equal(kmeans(blocks, 9, 5), kmeans(blocks, 9, 6))


def test_fewer_points_than_centres_and_empty_blocks():
    points = np.float32([[0, 0], [0, 0], [4, 1], [9, 9]])
    centres = kmeans(LocalBlocks([points[:0], points]), 8, 0)
    assert centres.shape == (8, 2)
    assert {tuple(centre) for centre in centres.tolist()} == {(0, 0), (4, 1), (9, 9)}
