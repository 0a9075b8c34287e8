"""Contours, skeletons, windows and polygons."""

import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage.morphology import thin

from writerid_core.ink.contours import trace_contours
from writerid_core.ink.marks import find_runs
from writerid_core.ink.polygons import approximate_polygons
from writerid_core.ink.skeleton import skeletonize
from writerid_core.ink.windows import cut_windows, place_windows

SHAPES = [(1, 1), (1, 70), (70, 1), (40, 63), (40, 64), (33, 65), (60, 200)]


def blobs(shape, blur):
    noise = np.random.default_rng(shape).normal(size=shape)
    return (ndimage.gaussian_filter(noise, blur) > 0).astype(np.uint8)


@pytest.fixture(params=[(shape, blur) for shape in SHAPES for blur in (0, 3)], ids=str)
def mask(request):
    return blobs(*request.param)


def curves(contours):
    return np.split(contours.points, contours.offsets[1:])[:-1]


def coverage(shape, corners, size):
    covered = np.zeros(shape, int)
    for top, left in corners:
        covered[max(top, 0) : top + size, max(left, 0) : left + size] += 1
    return covered


def test_contours_are_the_border_pixels_with_one_curve_for_each_component_and_hole(mask):
    contours = trace_contours(mask)
    border = np.argwhere(mask & ~ndimage.binary_erosion(mask))
    assert set(map(tuple, contours.points)) == set(map(tuple, border))
    holes = ndimage.label(np.pad(mask, 1) == 0)[1] - 1
    assert len(curves(contours)) == ndimage.label(mask, np.ones((3, 3)))[1] + holes
    for curve in curves(contours):
        assert np.abs(curve - np.roll(curve, 1, axis=0)).max() <= 1


def test_contours_are_opencvs_point_for_point(mask):
    theirs = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    ours = curves(trace_contours(mask))
    assert [curve.tolist() for curve in ours] == [xy[:, 0, ::-1].tolist() for xy in theirs]


def test_skeleton_is_scikit_images(mask):
    np.testing.assert_array_equal(skeletonize(mask), find_runs(thin(mask)))


def test_skeleton_of_a_blot_wider_than_a_word():
    blot = np.ones((150, 200), np.uint8)
    np.testing.assert_array_equal(skeletonize(blot), find_runs(thin(blot)))


@pytest.mark.parametrize("size", [3, 8, 13, 51])
@pytest.mark.parametrize("placement", ["regular", "sliding", "adaptive"])
def test_windows_hold_ink_and_cover_the_writing(mask, placement, size):
    before = mask.copy()
    corners = place_windows(mask, size, placement)
    np.testing.assert_array_equal(mask, before)
    assert cut_windows(mask, corners, size).any(axis=(1, 2)).all()
    needed = 2 * thin(mask) if placement == "adaptive" else mask
    assert (coverage(mask.shape, corners, size) >= needed).all()


def test_sliding_windows_start_at_each_components_own_top_and_ink():
    mask = np.zeros((12, 20), np.uint8)
    mask[1:6, 2] = mask[1, 2:8] = mask[7, 15] = 1
    assert sorted(place_windows(mask, 4, "sliding").tolist()) == [[1, 2], [1, 6], [5, 2], [7, 15]]


def test_adaptive_windows_run_along_the_middle_of_a_stroke():
    mask = np.zeros((70, 40), np.uint8)
    mask[3:68, 18:23] = 1
    corners = place_windows(mask, 13)
    assert sorted(corners.tolist()) == [[top, 14] for top in range(3, 68, 13) for _ in range(2)]


def test_cut_windows_are_blank_beyond_the_image():
    image = np.arange(1, 7, dtype=np.uint8).reshape(2, 3)
    windows = cut_windows(image, np.array([[-1, -1], [1, 2], [9, 9]]), 2)
    assert windows.tolist() == [[[0, 0], [0, 1]], [[6, 0], [0, 0]], [[0, 0], [0, 0]]]


def test_polygon_of_a_thin_stroke_keeps_its_tips():
    line = approximate_polygons(trace_contours(np.eye(30, dtype=np.uint8)))
    assert line.points.tolist() == [[0, 0], [29, 29]]


def test_polygon_without_tolerance_is_a_rectangles_corners():
    box = approximate_polygons(trace_contours(np.ones((20, 30), np.uint8)), 0.0)
    assert box.points.tolist() == [[0, 0], [19, 0], [19, 29], [0, 29]]


def test_polygon_segments_keep_within_the_area_tolerance():
    disc = cv2.circle(np.zeros((101, 101), np.uint8), (50, 50), 45, 1, -1)
    contours = trace_contours(disc)
    points = [tuple(point) for point in contours.points]
    cuts = [points.index(tuple(vertex)) for vertex in approximate_polygons(contours, 2.0).points]
    assert 8 < len(cuts) < 24
    for start, stop in zip(cuts, [*cuts[1:], len(points)], strict=True):
        arc = np.array([*points, points[0]][start : stop + 1])
        assert 2 * cv2.contourArea(arc) <= 2.0 * np.linalg.norm(arc[-1] - arc[0])
