import cv2
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from skimage.filters import threshold_niblack, threshold_otsu, threshold_sauvola

from writerid_core.ink.binarization.thresholds import (
    WINDOW,
    feng,
    niblack,
    otsu,
    sauvola,
    two_stage,
    wolf,
)


@pytest.fixture(params=range(3))
def grey(request):
    rng = np.random.default_rng(request.param)
    page = rng.normal(np.linspace(120, 220, 130), 12, (90, 130))
    page[:40][rng.random((40, 130)) < 0.1] -= 90
    return page.clip(0, 255).astype(np.uint8)


def windows(image):
    return sliding_window_view(np.pad(image, WINDOW // 2, mode="reflect"), (WINDOW, WINDOW))


def moments(grey):
    mean = windows(grey).mean(axis=(2, 3))
    return mean, np.sqrt(windows(grey**2.0).mean(axis=(2, 3)) - mean**2)


def assert_cut_at(mask, grey, threshold):
    decided = abs(grey - threshold) > 0.01
    assert 0 < mask.mean() < 1
    assert np.array_equal(mask[decided], (grey < threshold)[decided])


def test_otsu_agrees_with_scikit_image(grey):
    assert np.array_equal(otsu(grey), grey <= threshold_otsu(grey))


def test_niblack_agrees_with_scikit_image(grey):
    assert_cut_at(niblack(grey), grey, threshold_niblack(grey, WINDOW, k=0.2))


def test_sauvola_agrees_with_scikit_image(grey):
    assert_cut_at(sauvola(grey), grey, threshold_sauvola(grey, WINDOW, k=0.2, r=128))


def test_wolf_follows_the_published_formula(grey):
    m, s = moments(grey)
    darkest = grey.min()
    assert_cut_at(wolf(grey), grey, 0.5 * m + 0.5 * darkest + 0.5 * s / s.max() * (m - darkest))


def test_feng_follows_the_published_formula(grey):
    grey = grey[:, :100].copy()  # so that every larger window covers the page
    m, s = moments(grey)
    darkest, ratio = windows(grey).min(axis=(2, 3)), s / s.max()
    alpha2, alpha3 = 0.2 * ratio**2, 0.03 * ratio**2
    assert_cut_at(feng(grey), grey, 0.85 * m + alpha2 * ratio * (m - darkest) + alpha3 * darkest)


def test_two_stage_takes_a_stroke_out_of_its_smear_and_leaves_a_clean_one():
    strokes = np.zeros((80, 200), np.uint8)
    cv2.line(strokes, (30, 10), (40, 70), 1, 5)
    cv2.line(strokes, (140, 10), (150, 70), 1, 5)
    page = np.full(strokes.shape, 240, np.uint8)
    page[20:60, 125:165] = 110
    page[strokes > 0] = 20
    assert otsu(page)[20:60, 125:165].all()
    assert np.array_equal(two_stage(page), strokes)
