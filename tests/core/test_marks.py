import numpy as np
import pytest
from scipy import ndimage

from writerid_core.ink.marks import connect, coverage, find_runs, paint, transpose
from writerid_core.ink.rows import chain


@pytest.fixture(params=range(24))
def mask(request):
    random = np.random.default_rng(request.param)
    shape = random.choice([1, 2, 7, 8, 9, 40, 131], 2)
    mask = np.uint8(random.random(shape) < random.choice([0.02, 0.4, 0.9, 1]))
    mask[tuple(random.integers(shape))] = 1
    return mask


def test_marks_are_scipys_components(mask):
    labels, count = ndimage.label(mask, np.ones((3, 3)))
    marks = connect(find_runs(mask))
    assert len(marks) == count
    for number, (rows, columns) in enumerate(ndimage.find_objects(labels)):
        one = np.pad(labels == number + 1, 1)
        assert (marks.top[number], marks.bottom[number]) == (rows.start, rows.stop)
        assert (marks.left[number], marks.right[number]) == (columns.start, columns.stop)
        assert marks.area[number] == one.sum()
        assert marks.outline[number] == np.diff(one, axis=0).sum() + np.diff(one, axis=1).sum()


def test_painting_runs_gives_the_cropped_mask(mask):
    rows, columns = ndimage.find_objects(mask)[0]
    painted, top, left = paint(find_runs(mask))
    assert (top, left) == (rows.start, columns.start)
    np.testing.assert_array_equal(painted, mask[rows, columns])


def test_transposed_runs_are_those_of_the_transposed_mask(mask):
    np.testing.assert_array_equal(transpose(find_runs(mask)), find_runs(mask.T))


def test_coverage_is_the_mean_of_each_cell(mask):
    grid = coverage(find_runs(mask), 4, mask.shape)
    padded = np.zeros(np.multiply(grid.shape, 4))
    padded[: mask.shape[0], : mask.shape[1]] = mask
    np.testing.assert_allclose(grid, padded.reshape(len(grid), 4, -1, 4).mean(axis=(1, 3)))


def test_chosen_marks_are_as_if_found_alone(mask):
    marks = connect(find_runs(mask))
    some = marks.only(np.arange(len(marks)) % 2 == 0)
    again = connect(some.runs)
    np.testing.assert_array_equal(some.owner, again.owner)
    np.testing.assert_array_equal(some.outline, again.outline)


def test_rows_break_at_wide_gaps_and_between_lines():
    mask = np.zeros((50, 140), np.uint8)
    for top, left in [(2, 20), (3, 5), (4, 35), (5, 110), (30, 0), (31, 15)]:
        mask[top : top + 10, left : left + 8] = 1
    order, rows = chain(connect(find_runs(mask)), np.ones(6, bool))
    assert order.tolist() == [1, 0, 2, 3, 4, 5]
    assert rows.tolist() == [0, 0, 0, 1, 2, 2]
