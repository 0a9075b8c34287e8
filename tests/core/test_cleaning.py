from contextlib import suppress

import cv2
import numpy as np
import pytest

from writerid_core.ink.binarization.binarize import BINARIZERS
from writerid_core.ink.cleaning.overlay import DROPPED, KEPT, draw_kept
from writerid_core.ink.recipe import NoWritingError, extract_ink
from writerid_core.synthetic import invent_hand, write_page, write_word

binarize = BINARIZERS["default"]
TYPESET = (
    "Please answer each question on the lines below",
    "and hand the sheet to the clerk at the main desk",
    "where a number and a date are added to the record",
)


def written(seed=1, lines=6):
    return write_page(invent_hand(seed), seed=seed, lines=lines, width=1300)


def printed(paper=240):
    grey = np.full((260, 1300), paper, np.uint8)
    for number, line in enumerate(TYPESET):
        place = 40, 70 + 70 * number
        cv2.putText(grey, line, place, cv2.FONT_HERSHEY_SIMPLEX, 1.4, 30, 2, cv2.LINE_AA)
    return grey


def kept(grey, **options):
    return extract_ink(grey, **options).on_scan(grey.shape)


def share(part, whole):
    return np.count_nonzero(part & whole) / np.count_nonzero(whole)


@pytest.mark.parametrize("seed", range(6))
def test_a_clean_page_comes_through_untouched_and_unturned(seed):
    grey = written(seed)
    assert share(kept(grey), binarize(grey)) > 0.99
    np.testing.assert_array_equal(extract_ink(grey).to_scan[:, :2], np.eye(2))


def test_a_region_of_two_words_is_kept():
    grey = write_word(invent_hand(2), "two words", seed=0)
    assert share(kept(grey), binarize(grey)) > 0.99


@pytest.mark.parametrize("factor", [0.5, 1, 2])
def test_border_chart_picture_stamp_and_specks_go(factor):
    page = written()
    grey = np.pad(page, ((100, 600), (100, 100)), constant_values=np.median(page))
    text = np.pad(binarize(page), ((100, 600), (100, 100)))
    below = len(page) + 200
    grey[:30], grey[:, :30] = 15, 15
    for patch in range(4):
        grey[below : below + 90, 100 + 100 * patch : 190 + 100 * patch] = 30 * patch
    for radius in (130, 105):
        cv2.circle(grey, (720, below + 200), radius, 50, 4)
    random = np.random.default_rng(0)
    cv2.polylines(grey, [random.integers((1000, below), (1400, below + 400), (40, 2))], 0, 40, 3)
    for x, y in random.integers((60, below + 200), (450, below + 450), (12, 2)).tolist():
        cv2.circle(grey, (x, y), 2, 40, -1)
    scan = cv2.resize(grey, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    result = cv2.resize(kept(scan), grey.shape[::-1])
    near_text = cv2.dilate(text, np.ones((7, 7), np.uint8))
    assert share(near_text, result) > 0.98
    assert share(cv2.dilate(result, np.ones((5, 5), np.uint8)), text) > 0.95


def test_ruling_goes_and_the_writing_across_it_stays():
    grey = written()
    text = binarize(grey)
    rules = np.zeros_like(grey)
    for row in range(60, len(grey) - 20, 75):
        cv2.line(rules, (0, row), (grey.shape[1], row + 12), 1, 2)
    cv2.line(rules, (200, 0), (204, len(grey)), 1, 2)
    result = kept(np.where(rules, np.uint8(60), grey))
    assert share(result, rules & (1 - cv2.dilate(text, np.ones((9, 9), np.uint8)))) < 0.1
    assert share(result, text) > 0.9


@pytest.mark.parametrize("print_first", [True, False])
def test_print_goes_wherever_it_stands(print_first):
    hand = written()
    parts = [printed(np.median(hand)), hand]
    grey = np.vstack(parts if print_first else parts[::-1])
    in_print = np.zeros_like(grey)
    in_print[slice(260) if print_first else slice(-260, None)] = 1
    result = kept(grey)
    assert share(in_print, result) < 0.01
    assert share(result, binarize(grey) & (1 - in_print)) > 0.97


def test_two_written_lines_on_a_page_of_print_are_kept():
    hand = written(lines=2)
    result = kept(np.vstack([hand, *[printed(np.median(hand))] * 8]))
    assert share(result[: len(hand)], binarize(hand)) > 0.9
    assert result[len(hand) :].sum() < 0.05 * result.sum()


@pytest.mark.parametrize("turns", range(4))
def test_print_alone_is_no_writing_whichever_way_up(turns):
    with pytest.raises(NoWritingError, match="print"):
        extract_ink(np.rot90(printed(), turns).copy())


def test_print_is_print_inside_given_lines_but_stays_without_cleaning():
    grey = printed()
    with pytest.raises(NoWritingError, match="print"):
        extract_ink(grey, lines=[np.array([[0.0, 0], [0, 1300], [260, 1300], [260, 0]])])
    np.testing.assert_array_equal(kept(grey, clean=False), binarize(grey))
    assert share(kept(grey, kind="word"), binarize(grey)) > 0.99


def test_only_ink_inside_the_given_lines_is_kept_even_where_they_overlap():
    grey = written()
    box = np.array([[-5.0, -5], [-5, 2000], [300, 2000], [300, -5]])
    result = kept(grey, lines=[box, box])
    assert not result[301:].any()
    assert share(result[:300], binarize(grey)[:300]) > 0.97


@pytest.mark.parametrize("options", [{}, {"clean": False, "binarizer": "otsu"}, {"kind": "word"}])
@pytest.mark.parametrize("noise", [0, 3, 25])
def test_blank_paper_is_no_writing(noise, options):
    shading = np.linspace(170, 200, 500)
    grey = np.clip(np.random.default_rng(0).normal(shading, noise, (600, 500)), 0, 255)
    with pytest.raises(NoWritingError, match="blank"):
        extract_ink(grey.astype(np.uint8), **options)


@pytest.mark.parametrize("density", [0.001, 0.05, 0.5, 1])
def test_bitonal_noise_is_no_writing(density):
    grey = np.uint8(np.random.default_rng(0).random((600, 500)) >= density) * np.uint8(255)
    with pytest.raises(NoWritingError):
        extract_ink(grey)


def test_coarse_noise_is_no_writing():
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(900, 700)), (0, 0), 2)
    with pytest.raises(NoWritingError):
        extract_ink(np.uint8(noise < 0.7 * noise.std()) * np.uint8(255))


def test_a_blank_leaf_on_a_dark_bed_is_no_writing():
    grey = np.pad(np.full((1200, 900), 220, np.uint8), 40, constant_values=20)
    with pytest.raises(NoWritingError):
        extract_ink(grey)


@pytest.mark.parametrize("turns", [1, 3])
def test_a_page_on_its_side_is_set_upright_and_maps_back(turns):
    upright = binarize(written(3))
    lying = np.rot90(upright, turns)
    ink = extract_ink(255 - 255 * lying)
    np.testing.assert_array_equal(ink.mask, extract_ink(255 - 255 * upright).mask)
    assert share(lying, ink.on_scan(lying.shape)) == 1


@pytest.mark.parametrize(("angle", "factor"), [(0, 0.6), (25, 1), (-40, 3)])
def test_a_signature_is_levelled_and_300_wide(angle, factor):
    word = 255 * binarize(write_word(invent_hand(4), "signature", seed=1))
    word = np.pad(word, 200)
    matrix = cv2.getRotationMatrix2D(np.divide(word.shape[::-1], 2), angle, 1) * factor
    mask = np.uint8(cv2.warpAffine(word, matrix, [int(n * factor) for n in word.shape[::-1]]) > 127)
    ink = extract_ink(255 - 255 * mask, kind="signature")
    assert ink.mask.shape[1] / ink.scale == 300
    assert abs(np.polyfit(*np.nonzero(ink.mask)[::-1], 1)[0]) < 0.01
    assert share(mask, ink.on_scan(mask.shape)) > 0.8


def test_a_word_is_despeckled_but_never_turned():
    word = np.rot90(np.pad(binarize(write_word(invent_hand(4), "minimum", seed=1)), 10))
    specked = word.copy()
    specked[2, 2] = 1
    ink = extract_ink(255 - 255 * specked, kind="word")
    assert ink.mask.shape[0] > ink.mask.shape[1]
    np.testing.assert_array_equal(ink.on_scan(word.shape), word)


@pytest.mark.parametrize("kind", ["page", "word", "signature"])
def test_any_image_gives_ink_or_no_writing(kind):
    random = np.random.default_rng(0)
    for _ in range(150):
        shape = random.choice([1, 2, 5, 30, 90, 300], 2)
        grey = np.full(shape, 255, np.uint8)
        for ends in random.integers(0, shape[::-1], (random.choice([1, 3, 30]), 2, 2)).tolist():
            cv2.line(grey, *ends, 0, int(random.choice([1, 2, 9])))
        with suppress(NoWritingError):
            ink = extract_ink(grey, kind=kind)
            assert ink.mask.max() == 1
            assert ink.scale > 0


def test_the_overlay_colours_kept_and_dropped_ink():
    grey = np.vstack([printed(), written()])
    binary, ink = binarize(grey), extract_ink(grey)
    picture, on_scan = draw_kept(grey, binary, ink), ink.on_scan(grey.shape)
    np.testing.assert_array_equal((picture == KEPT).all(axis=2), on_scan)
    np.testing.assert_array_equal((picture == DROPPED).all(axis=2), binary > on_scan)
    np.testing.assert_array_equal((draw_kept(grey, binary, None) == DROPPED).all(axis=2), binary)


@pytest.mark.parametrize("name", ["bnf-esp-65/2", "bnf-fr-619/1", "bnf-smith-lesouef-16/2"])
def test_the_most_regular_book_hands_are_not_print(data, name):
    grey = cv2.imread(data / "medieval" / f"{name}.jpg", cv2.IMREAD_GRAYSCALE)
    assert share(kept(grey), binarize(grey)) > 0.7


@pytest.mark.parametrize("name", ["INPUT_0017.tif", "INPUT_0020.tif"])
def test_worn_blackletter_type_is_print(data, name):
    path = data / "formats/mets/kant_aufklaerung_1784/OCR-D-IMG" / name
    with pytest.raises(NoWritingError, match="print"):
        extract_ink(cv2.imread(path, cv2.IMREAD_GRAYSCALE))
