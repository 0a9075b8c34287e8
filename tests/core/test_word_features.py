import cv2
import numpy as np
import pytest

from writerid_core.features.words.characters import MOST_CHARACTERS, Outline, trace_outline
from writerid_core.features.words.gsc import gsc_bits
from writerid_core.features.words.segmentation import segment_word
from writerid_core.features.words.shapes import (
    describe_context,
    describe_curvature,
    describe_wmr,
    shape_context,
    shape_curvature,
    wmr,
)
from writerid_core.features.words.standard import standard_word
from writerid_core.ink.binarization.binarize import otsu
from writerid_core.matching.words import bit_correlation
from writerid_core.synthetic import invent_hand, write_word

FEATURES = [wmr, shape_curvature, shape_context]


def written(writer, word="harbour"):
    return otsu(write_word(invent_hand(writer), word, 0))


def disc(radius, thickness=-1):
    return cv2.circle(np.zeros((101, 101), np.uint8), (50, 50), radius, 1, thickness)


def test_gsc_has_1024_bits_and_ignores_margins():
    bits = gsc_bits(written(0))
    assert bits.shape == (4, 8, 32)
    assert np.array_equal(bits, gsc_bits(np.pad(written(0), ((3, 40), (17, 0)))))


def test_gsc_changes_far_less_with_resolution_than_with_the_writer():
    masks = [written(0), np.kron(written(0), np.ones((3, 3), np.uint8)), written(1)]
    bits = np.array([np.packbits(gsc_bits(mask)) for mask in masks])
    _, enlarged, other = bit_correlation(bits[:1], bits)[0]
    assert enlarged < other / 4


def test_gsc_of_upright_bars_has_only_upright_edges_and_strokes():
    bars = np.tile(np.uint8([1] * 5 + [0] * 8), (96, 8))
    middle = gsc_bits(bars)[1, 3]
    assert np.flatnonzero(middle[:12]).tolist() == [0, 6]
    assert np.flatnonzero(middle[12:20]).tolist() == [0, 4]
    assert middle[25:27].tolist() == [False, True]


@pytest.mark.parametrize(("turns", "bit"), [(0, 27), (2, 28), (1, 29), (3, 30)])
def test_gsc_finds_which_way_a_bay_opens(turns, bit):
    cup = np.ones((96, 96), np.uint8)
    cup[:-8, 8:-8] = 0
    found = gsc_bits(np.rot90(cup, turns).copy()).any(axis=(0, 1))
    assert (27 + np.flatnonzero(found[27:])).tolist() == [bit]


def test_gsc_finds_a_hole():
    assert gsc_bits(disc(40, 6))[1, 3, 27:].tolist() == [False] * 4 + [True]


@pytest.mark.parametrize("slant", [0, 0.5])
def test_cuts_follow_the_slant_through_the_joins_of_uneven_letters(slant):
    word = np.zeros((40, 160), np.float32)
    letters = [(0, 24), (34, 74), (84, 114)]
    for row in range(40):
        for left, right in letters:
            shift = round(slant * (39 - row))
            word[row, left + shift : right + shift] = 1
    word[38:, :114] = 1
    segmentation = segment_word(cv2.GaussianBlur(word, (0, 0), 1.2), 3)  # as a standard word is
    assert segmentation.slant == pytest.approx(slant, abs=0.06)
    for number, (left, right) in enumerate(letters):
        columns = np.arange(left + 1, right - 1) + round(slant * 29)
        assert (segmentation.characters_at(np.full(len(columns), 10), columns) == number).all()


def test_cutting_through_ink_lowers_the_confidence():
    solid = np.ones((30, 90), np.float32)
    apart = solid.copy()
    apart[:, 40:50] = 0
    assert segment_word(apart, 2).confidences.min() > 0.95
    assert segment_word(solid, 2).confidences.max() < 0.7


@pytest.mark.parametrize("radius", [12, 40])
def test_a_disc_turns_left_by_one_turn_and_a_speck_has_no_outline(radius):
    mask = disc(radius)
    mask[0, 0] = 1
    outline = trace_outline(mask)
    assert np.abs(outline.places - (50 + 50j)) == pytest.approx(radius, abs=1)
    assert outline.curvatures.sum() / 4 == pytest.approx(-2 * np.pi)


def test_wmr_of_a_line_worked_by_hand():
    line = Outline(np.arange(9) * (1 + 1j), np.full(9, 1j), np.zeros(9))
    values = describe_wmr(line)
    assert values[:2] == pytest.approx([0.5, 9 / 72])
    expected = np.zeros((9, 8))
    expected[[0, 1, 3, 4, 5, 7, 8], 2] = 1
    assert values[2:].reshape(9, 8) == pytest.approx(expected, abs=1e-4)


def test_curvature_tells_a_tight_bend_from_a_wide_one_and_turns_with_the_shape():
    tight, wide = (describe_curvature(trace_outline(disc(radius))) for radius in (4, 45))
    assert tight[:5].sum(axis=1).argmax() == 0
    assert wide[:5].sum(axis=1).argmax() == 2
    outline = trace_outline(written(2, "g"))
    turned = Outline(outline.places * 1j, outline.tangents * 1j, outline.curvatures)
    assert describe_curvature(turned) == pytest.approx(np.roll(describe_curvature(outline), 6, 1))


def test_shape_contexts_are_histograms_that_ignore_place_and_size():
    outline = trace_outline(written(2, "g"))
    contexts = describe_context(outline)
    assert (contexts[2:] ** 2).sum(axis=0) == pytest.approx(1, abs=1e-5)
    moved = Outline(3 * outline.places + 7j, outline.tangents, outline.curvatures)
    assert describe_context(moved) == pytest.approx(contexts, abs=1e-3)


@pytest.mark.parametrize(
    ("text", "count"), [("harbour,", 7), ("كَتَبَ", 3), ("?", 1), ("a" * 500, MOST_CHARACTERS)]
)
def test_a_word_has_a_row_for_each_letter(text, count):
    assert wmr(written(0), text).shape == (count, 75)


@pytest.mark.parametrize(
    "mask",
    [
        np.ones((1, 1), np.uint8),
        np.ones((1, 5000), np.uint8),
        np.ones((5000, 1), np.uint8),
        np.diag(np.uint8([1] + [0] * 2000 + [1])),
        np.random.default_rng(0).integers(0, 2, (300, 900), np.uint8),
    ],
    ids=["dot", "dash", "pole", "specks", "noise"],
)
def test_any_ink_gives_finite_features(mask):
    assert gsc_bits(mask).size == 1024
    for feature in FEATURES:
        rows = feature(mask, "several")
        assert np.isfinite(rows).all()
        assert ((rows[:, 0] >= 0) & (rows[:, 0] <= 1)).all()


def test_a_blank_word_is_refused():
    with pytest.raises(ValueError, match="ink"):
        standard_word(np.zeros((9, 9), np.uint8))
