import cv2
import numpy as np
import pytest

from writerid_core.ink.binarization.binarize import BINARIZERS, binarize


def scribble(seed=0, pen=4, shape=(420, 640)):
    """Lines of loops: synthetic writing whose ink is known."""
    rng = np.random.default_rng(seed)
    ink = np.zeros(shape, np.uint8)
    turn = np.linspace(0, 8 * np.pi, 90)
    for row in range(50, shape[0] - 40, 60):
        for column in range(30, shape[1] - 140, 150):
            x = column + 4.5 * turn + 9 * np.cos(turn + rng.uniform(0, 6))
            y = row + np.sin(turn) * np.interp(turn, turn[::11], rng.uniform(8, 22, 9))
            cv2.polylines(ink, [np.int32(np.c_[x, y])], False, 1, pen)
    return ink


def scan(ink, paper=210.0, contrast=0.7, noise=4.0):
    light = paper * (1 - contrast * cv2.GaussianBlur(np.float32(ink), (0, 0), 0.7))
    return np.random.default_rng(1).normal(light, noise).clip(0, 255).astype(np.uint8)


def jpeg(grey):
    return cv2.imdecode(cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, 70])[1], 0)


def f_measure(found, truth):
    return 2 * np.count_nonzero(found & truth) / (np.count_nonzero(found) + np.count_nonzero(truth))


@pytest.mark.parametrize("name", BINARIZERS)
def test_every_binarizer_finds_clean_writing(name):
    ink = scribble()
    assert f_measure(BINARIZERS[name](scan(ink, noise=0)), ink) > 0.8


@pytest.mark.parametrize("name", BINARIZERS)
@pytest.mark.parametrize(
    "shape", [(1, 1), (1, 50), (50, 1), (2, 3), (7, 3000), (3000, 7), (97, 61)]
)
def test_any_image_gives_a_mask_of_its_size(name, shape):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    for grey in (noise, noise[::-1, ::-1], noise // 128 * 255, noise * 0, noise | 255):
        before = grey.copy()
        mask = BINARIZERS[name](grey)
        assert (mask.shape, mask.dtype) == (shape, np.uint8)
        assert mask.max() <= 1
        assert np.array_equal(grey, before)


@pytest.mark.parametrize("tones", [(255, 0), (0, 255), (1, 0), (200, 30)])
def test_two_tones_pass_through_whichever_is_the_ink(tones):
    ink = scribble()
    ink[5, 5] = ink[300:400, 300:400] = 1
    assert np.array_equal(binarize(np.array(tones, np.uint8)[ink]), ink)


def test_a_bitonal_page_on_a_black_bed_is_no_negative():
    ink = np.pad(scribble(), 300, constant_values=1)
    assert np.array_equal(binarize(255 - 255 * ink), ink)


@pytest.mark.parametrize("tone", [0, 128, 255])
def test_one_tone_is_no_ink(tone):
    assert not binarize(np.full((40, 40), tone, np.uint8)).any()


def test_a_negative_gives_the_same_ink():
    grey = scan(scribble())
    assert np.array_equal(binarize(255 - grey), binarize(grey))


def test_a_large_black_bed_is_neither_ink_nor_a_negative():
    ink = np.pad(scribble(), 301)
    paper = np.pad(np.full((420, 640), 210.0), 301, constant_values=12)
    assert f_measure(binarize(scan(ink, paper, contrast=0.3)), ink) > 0.9


@pytest.mark.parametrize("factor", [0.5, 1, 2, 5])
def test_stains_and_shadows_are_paper_at_any_resolution(factor):
    ink = cv2.resize(scribble() * 255, None, fx=factor, fy=factor) // 128
    y, x = np.ogrid[0 : 1 : ink.shape[0] * 1j, 0 : 1 : ink.shape[1] * 1j]
    paper = (100 + 130 * x) * (1 - 0.5 * np.exp(-((x - 0.6) ** 2 + (y - 0.5) ** 2) / 0.02))
    assert f_measure(binarize(scan(ink, paper)), ink) > 0.88


def test_writing_that_shows_through_is_left_out():
    ink, back = scribble(), np.roll(scribble(1)[:, ::-1], 30, axis=0)
    paper = 210 * (1 - 0.35 * cv2.GaussianBlur(np.float32(back), (0, 0), 2))
    apart = cv2.dilate(ink, np.ones((9, 9), np.uint8)) < back
    found = binarize(scan(ink, paper))
    assert found[apart].mean() < 0.05
    assert found[ink > 0].mean() > 0.97


def test_pale_writing_is_kept_beside_black():
    ink = scribble()
    contrast = np.where(np.arange(len(ink)) < 200, 0.95, 0.25)[:, None]
    assert f_measure(binarize(scan(ink, 240, contrast, noise=2))[200:], ink[200:]) > 0.9


def test_broad_strokes_stay_solid():
    ink = cv2.resize(scribble(pen=9), None, fx=4, fy=4, interpolation=cv2.INTER_NEAREST)
    assert binarize(scan(ink))[cv2.erode(ink, np.ones((5, 5), np.uint8)) > 0].mean() > 0.995


@pytest.mark.parametrize("factor", [0.4, 0.75, 1.5])
def test_a_clean_jpeg_keeps_its_stroke_width(factor):
    grey = cv2.resize(
        255 - 255 * scribble(), None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA
    )
    assert binarize(jpeg(grey)).sum() == pytest.approx((255 - grey).sum() / 255, rel=0.05)


@pytest.mark.parametrize("deviation", [2, 8, 20])
@pytest.mark.parametrize("grain_size", [0.1, 1, 3])
def test_blank_noisy_paper_has_next_to_no_ink(deviation, grain_size):
    grain = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(500, 400)), (0, 0), grain_size)
    grey = (200 + deviation * grain / grain.std()).clip(0, 255).astype(np.uint8)
    assert max(binarize(grey).mean(), binarize(jpeg(grey)).mean()) < 0.005


def test_degraded_pages_of_every_contest(data):
    for contest in sorted((data / "dibco").glob("DIBCO*")):
        scores = [
            f_measure(
                binarize(cv2.imread(truth.with_name(truth.name.replace("_gt", "")), 0)),
                cv2.imread(truth, 0) < 128,
            )
            for truth in contest.glob("*_gt.png")
        ]
        assert np.mean(scores) > 0.87
