import cv2
import numpy as np
import pytest

from writerid_core.ink.binarization.binarize import otsu
from writerid_core.synthetic import invent_hand, write_page, write_word


def test_the_seeds_decide_everything():
    page = write_page(invent_hand(3), 5)
    assert np.array_equal(page, write_page(invent_hand(3), 5))
    assert not np.array_equal(page, write_page(invent_hand(3), 6))
    assert not np.array_equal(page, write_page(invent_hand(4), 5))
    assert np.array_equal(*(write_word(invent_hand(3), "harbour", 1) for _ in range(2)))


@pytest.mark.parametrize("seed", range(12))
def test_a_page_is_dark_lines_on_grey_paper_within_margins(seed):
    page = write_page(invent_hand(seed), seed, lines=5, width=1400)
    assert page.dtype == np.uint8
    assert page.shape[1] == 1400
    assert 200 < np.median(page) < 255
    mask = otsu(page)
    assert 0.02 < mask.mean() < 0.15
    assert mask.sum() == mask[2:-2, 2:-2].sum()
    rows = cv2.GaussianBlur(mask.mean(axis=1), (0, 0), 12).ravel()
    peaks = (rows[1:-1] > rows[:-2]) & (rows[1:-1] > rows[2:]) & (rows[1:-1] > rows.mean())
    assert peaks.sum() == 5


def test_a_page_narrower_than_a_word_is_still_drawn():
    assert write_page(invent_hand(0), 0, lines=2, width=40).min() < 128


def test_every_character_leaves_ink_and_none_repeats_exactly():
    hand = invent_hand(1)
    for character in hand.forms:
        first, second = (write_word(hand, character, seed) < 150 for seed in (0, 1))
        assert first.any()
        assert not np.array_equal(first, second)


@pytest.mark.parametrize("word", ["", " ", "naïve"])
def test_a_word_that_cannot_be_written_is_refused(word):
    with pytest.raises(ValueError, match="cannot write"):
        write_word(invent_hand(0), word, 0)


def test_a_hand_can_be_recognised_from_its_stroke_directions():
    def directions(page):
        dx, dy = (d[page < 180].astype(float) for d in cv2.spatialGradient(page))
        counts = np.histogram(np.arctan2(dy, dx), 24, weights=np.hypot(dx, dy))[0]
        return counts / counts.sum()

    first, second = (
        np.array([directions(write_page(invent_hand(writer), seed)) for writer in range(10)])
        for seed in (0, 1)
    )
    nearest = np.abs(first[:, None] - second).sum(axis=2).argmin(axis=1)
    assert (nearest == np.arange(10)).sum() >= 9
