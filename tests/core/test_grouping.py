import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score

from writerid_core.matching.grouping import group_hands, unlabelled_hands
from writerid_core.matching.members import members_of
from writerid_core.matching.nearest import nearest_in_tile
from writerid_core.matching.partitions import lasting_ids, linked, neighbourhoods
from writerid_core.matching.tree import Tree


def invented(sizes, seed=0):
    """Cosine distances and writers. Hands share a few strong traits, and each has its own."""
    random = np.random.default_rng(seed)
    writers = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    traits = random.normal(size=(len(sizes), 2000)) * (1 + 40 / np.arange(1, 2001) ** 0.6)
    pages = traits[writers] + random.normal(size=(len(writers), 2000))
    pages -= pages.mean(axis=0)
    return squareform(pdist(pages, "cosine")).astype(np.float32), writers


@pytest.mark.parametrize(
    "sizes",
    [
        [2] * 100,
        [4] * 50,
        [200, 60, 20, 8, 5, 3, 3, 2, 2, 2] + [1] * 30,
        [150] + [1] * 40,
        [60, 40],
        [4] * 5,
        [3, 2],
    ],
)
def test_hands_of_any_size_are_found(sizes):
    distances, writers = invented(sizes)
    found = group_hands(distances)
    assert adjusted_rand_score(writers, found) > 0.98
    assert abs(len(set(found)) - len(sizes)) <= 2


@pytest.mark.parametrize("count", [5, 20, 150])
def test_one_hand_is_one_group(count):
    assert len(set(group_hands(invented([count])[0]))) == 1


@pytest.mark.parametrize("count", [20, 150])
def test_loners_stay_alone(count):
    assert len(set(group_hands(invented([1] * count)[0]))) >= 0.95 * count


def test_a_few_strangers_are_not_put_with_a_hand_that_has_all_the_rest():
    distances = invented([100])[0]
    distances[90:, :90] = distances[:90, 90:] = 1.05
    distances[90:, 90:] = 0.6 * invented([1] * 10)[0]
    found = group_hands(distances)
    assert len(set(found[:90])) == 1
    assert found[0] not in found[90:]


def test_each_hand_without_a_label_has_one_page_to_stand_for_it():
    distances, writers = invented([60, 40] + [2] * 30)
    labels = np.where(np.isin(writers, [2, 3]), writers, -1)
    labels[np.argmax(writers == 0)] = 0
    assert sorted(writers[unlabelled_hands(distances, labels)]) == [1, *range(4, 32)]


def test_a_few_hands_in_a_rare_script_are_not_taken_for_one():
    distances, writers = invented([2] * 5 + [1] * 60)
    rare = writers < 5
    distances[np.ix_(rare, rare)] /= 100
    distances[np.ix_(rare, rare)] += 0.01 * (1 - np.eye(10))
    assert len(set(group_hands(distances)[rare])) == 1
    assert sorted(writers[unlabelled_hands(distances, np.where(rare, -1, writers))]) == [*range(5)]


def test_groups_depend_on_neither_order_nor_unit():
    distances, _ = invented([30, 6, 3, 2, 2] + [1] * 20)
    order = np.random.default_rng(1).permutation(len(distances))
    again = group_hands(64 * distances[np.ix_(order, order)])
    assert adjusted_rand_score(group_hands(distances)[order], again) == 1


@pytest.mark.parametrize("count", [1, 2, 3, 4, 9])
@pytest.mark.parametrize("distance", [0, 1])
def test_pages_that_cannot_be_told_apart_are_treated_alike(count, distance):
    found = group_hands(distance * (1 - np.eye(count, dtype=np.float32)))
    assert len(set(found)) == (1 if count >= 5 else count)


def test_a_cut_at_one_height_is_scipys():
    points = np.random.default_rng(0).normal(size=(60, 3))
    tree = Tree(squareform(pdist(points)))
    expected = fcluster(linkage(points, "average"), 1.2, "distance")
    assert adjusted_rand_score(expected, tree.cut(tree.heights <= 1.2)) == 1
    assert tree.means(points[:, 0])[-1] == pytest.approx(points[:, 0].mean())


def test_neighbourhoods_are_bounded_and_keep_small_hands_whole():
    distances, writers = invented([90] + [3] * 60)
    rows = np.arange(len(writers))
    parts = neighbourhoods(nearest_in_tile(distances, rows, rows, 4), 40)
    assert sorted(np.concatenate(parts)) == rows.tolist()
    assert max(map(len, parts)) <= 80
    for pages in members_of(writers)[1:]:
        assert any(set(pages) <= set(part) for part in parts)


def test_links_join_groups_through_one_another():
    groups = np.array([0, 0, 2, 2, 4, 5])
    assert linked(groups, np.arange(1, 6), np.array([7, 7, 8, 8, 9])).tolist() == [0] * 5 + [5]


def test_ids_follow_the_most_pages_and_are_never_given_twice():
    merged = lasting_ids(np.zeros(5, int), np.array([3, 3, 8, 8, 8]), last_id=9)
    assert merged.tolist() == [8] * 5
    assert lasting_ids(np.array([0, 0, 1, 1, 1]), merged, last_id=9).tolist() == [10, 10, 8, 8, 8]
