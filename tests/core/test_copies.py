import cv2
import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from writerid_core.ink.binarization.binarize import binarize
from writerid_core.ink.fingerprint import FINGERPRINT_BYTES, fingerprint
from writerid_core.ink.recipe import extract_ink
from writerid_core.matching.copies import copies_of, copy_groups


def page(seed, lines=12):
    """Synthetic pages that share their lines and margins, and differ in their words."""
    rng = np.random.default_rng(seed)
    ink = np.zeros((900, 1200), np.uint8)
    for line in range(lines):
        text = "".join(rng.choice(list("abcdefghlmnoprstuy    "), 44))
        cv2.putText(ink, text, (80, 100 + 60 * line), cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, 1.5, 255, 3)
    return ink // 128


def placed(mask):
    return fingerprint(mask, np.eye(2, 3), mask.shape)


def smaller_jpeg(grey, factor):
    small = cv2.resize(grey, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    return cv2.imdecode(cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 70])[1], 0)


def are_copies(a, b):
    found = bool(copies_of(a, b[None])[0])
    assert found == copies_of(b, a[None])[0] == (copy_groups(np.array([a, b]))[1] == 0)
    return found


def random_rows(count, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (count, FINGERPRINT_BYTES), np.uint8)


@pytest.mark.parametrize("factor", [0.75, 0.5, 1 / 3])
def test_a_smaller_jpeg_with_other_margins_and_a_speck_is_a_copy(factor):
    copy = np.pad(binarize(smaller_jpeg(255 - 255 * page(0), factor)), ((90, 0), (0, 40)))
    copy[:2, -2:] = 1
    assert are_copies(fingerprint(page(0)), fingerprint(copy))


def test_the_scan_s_frame_finds_a_copy_that_lost_a_line():
    master, copy = page(0), page(0, lines=11)
    assert not are_copies(fingerprint(master), fingerprint(copy))
    assert are_copies(placed(master), placed(copy))


def test_a_crop_is_put_back_in_its_place_on_the_scan():
    master, to_scan = page(0), np.array([[1.0, 0, 40], [0, 1, 30]])
    assert np.array_equal(
        fingerprint(master[40:, 30:], to_scan, master.shape)[128:], placed(master)[128:]
    )


def test_pages_with_one_layout_one_heading_and_one_border_are_not_copies():
    frame = np.pad(page(99, lines=4)[30:-30, 30:-30], 30, constant_values=1)
    rows = [placed(frame | np.roll(page(seed, lines=8), 240, axis=0)) for seed in range(25)]
    assert copy_groups(np.array(rows)).tolist() == list(range(25))


def test_a_short_entry_says_nothing_by_its_place():
    entry = np.zeros((900, 1200), np.uint8)
    entry[60:120, 80:300] = page(0)[60:120, 80:300]
    assert placed(entry)[:128].any()
    assert not placed(entry)[128:].any()


@pytest.mark.parametrize(
    "mask", [np.zeros((1, 1)), np.ones((1, 1)), np.zeros((50, 50)), np.ones((3, 900)), np.eye(60)]
)
def test_plain_shapes_are_copies_of_nothing(mask):
    empty = placed(mask.astype(np.uint8))
    assert (empty.shape, empty.dtype) == ((FINGERPRINT_BYTES,), np.uint8)
    assert not are_copies(empty, empty)


@pytest.mark.parametrize("seed", range(3))
def test_groups_are_the_connected_components_of_copies(seed):
    rng = np.random.default_rng(seed)
    bits = np.unpackbits(random_rows(150, seed)[rng.integers(0, 150, 400)], axis=1)
    rows = np.packbits(bits ^ (rng.random(bits.shape) < rng.uniform(0, 0.25, (400, 1))), axis=1)
    rows[::7, 128:] = rows[::11, :128] = 0
    linked = np.array([copies_of(row, rows) for row in rows])
    count, group = connected_components(linked)
    assert 150 < count < 350
    assert np.array_equal(linked, linked.T)
    assert np.array_equal(copy_groups(rows), np.unique(group, return_index=True)[1][group])


@pytest.mark.parametrize(("half", "limit"), [(0, 154), (1, 246)])
def test_the_limit_of_each_half(half, limit):
    a, b = random_rows(2)
    own = slice(128 * half, 128 * (half + 1))
    for flipped in (limit, limit + 1):
        b[own] = a[own] ^ np.packbits(np.arange(1024) >= 1024 - flipped)
        assert are_copies(a, b) == (flipped == limit)


def test_many_identical_and_empty_rows():
    rows = np.tile(np.vstack([random_rows(2), np.zeros(FINGERPRINT_BYTES, np.uint8)]), (9000, 1))
    number = np.arange(len(rows))
    assert np.array_equal(copy_groups(rows), np.where(number % 3 == 2, number, number % 3))


def test_no_rows_and_rows_of_the_wrong_length():
    assert (
        len(copy_groups(random_rows(0))) == len(copies_of(random_rows(1)[0], random_rows(0))) == 0
    )
    with pytest.raises(ValueError, match="256 bytes, not 128"):
        copy_groups(random_rows(2)[:, :128])


def test_real_pages_of_one_text_match_only_their_own_copies(data):
    rows = []
    for path in sorted((data / "icdar2013-experimental").glob("*.tif"))[:12]:
        master = cv2.imread(path, cv2.IMREAD_GRAYSCALE)
        for grey in (master, smaller_jpeg(master, 0.4)):
            ink = extract_ink(grey)
            rows.append(fingerprint(ink.mask, ink.to_scan, grey.shape))
    assert np.array_equal(copy_groups(np.array(rows)), np.arange(24) // 2 * 2)
