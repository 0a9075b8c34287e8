"""The size of the writing, and the width of its pen."""

import cv2
import numpy as np
import pytest

from writerid_core.ink.contours import trace_contours
from writerid_core.ink.scale import (
    LARGEST_SCALE,
    SMALLEST_SCALE,
    estimate_scale,
    pen_width,
    rescale,
)
from writerid_core.synthetic import invent_hand, write_page


@pytest.fixture(scope="module")
def writing():
    return np.uint8(write_page(invent_hand(3), seed=1, lines=4, width=1200) < 150)


@pytest.mark.parametrize("factor", [0.5, 0.8, 1.3, 2])
def test_scale_follows_the_resolution(writing, factor):
    expected = factor * estimate_scale(writing)
    assert estimate_scale(rescale(writing, factor)) == pytest.approx(expected, rel=0.07)


def test_scale_hardly_follows_the_pen(writing):
    thick = cv2.dilate(writing, np.ones((3, 3), np.uint8))
    assert estimate_scale(thick) == pytest.approx(estimate_scale(writing), rel=0.12)


def test_specks_and_a_border_do_not_set_the_scale(writing):
    dirty = writing | (np.random.default_rng(0).random(writing.shape) < 0.002)
    dirty[:, :4] = 1
    assert estimate_scale(dirty) == pytest.approx(estimate_scale(writing), rel=0.1)


@pytest.mark.parametrize("shape", [(0, 0), (1, 1), (1, 50), (3000, 1), (40, 40)])
@pytest.mark.parametrize("value", [0, 1])
def test_any_mask_has_a_scale_within_bounds(shape, value):
    assert SMALLEST_SCALE <= estimate_scale(np.full(shape, value, np.uint8)) <= LARGEST_SCALE


def test_pen_width_of_a_long_bar():
    bar = np.ones((6, 2000), np.uint8)
    assert pen_width(bar, trace_contours(bar)) == pytest.approx(6, rel=0.01)


def test_rescaling_keeps_the_share_of_ink_and_at_least_a_pixel(writing):
    for factor in (0.4, 0.7, 1.6):
        assert rescale(writing, factor).mean() == pytest.approx(writing.mean(), rel=0.1)
    assert rescale(np.ones((2, 3), np.uint8), 0.1).tolist() == [[1]]
