from collections import Counter

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import ConvexHull
from skimage.measure import regionprops

from writerid_core.features import chain_codes as chain
from writerid_core.features.catalogue import FEATURES, NAMES, feature_columns, parse_selection
from writerid_core.features.fragments import align_fragments, describe_fragments
from writerid_core.features.histograms import codebook_histogram, contour_histograms
from writerid_core.features.local import local_distributions
from writerid_core.features.polygon import segment_distributions
from writerid_core.ink.contours import Contours, trace_contours
from writerid_core.ink.windows import place_windows


def blobs(side, blur):
    noise = np.random.default_rng(side).normal(size=(side, side))
    return (ndimage.gaussian_filter(noise, blur) > 0.02).astype(np.uint8)


def rings(mask):
    contours = trace_contours(mask)
    return [ring.tolist() for ring in np.split(chain.chain_codes(contours), contours.offsets[1:-1])]


def traced_triplets(mask):
    return Counter(
        (a, b, c)
        for ring in rings(mask)
        if len(ring) > 1
        for a, b, c in zip(ring, ring[1:] + ring[:1], ring[2:] + ring[:2], strict=True)
        if (b - a) % 8 != 4 and (c - b) % 8 != 4
    )


def features(mask):
    vector = contour_histograms(mask, place_windows(mask, 13), 13)
    return {name: vector[bins] for name, bins in feature_columns().items() if name != "f15"}


def test_noise_holds_the_44_pairs_and_236_triplets_and_no_others():
    noise = (np.random.default_rng(0).random((400, 400)) < np.linspace(0.2, 0.7, 400)).astype("u1")
    lone_holes = ndimage.binary_hit_or_miss(
        noise, [[0, 1, 0], [1, 0, 1], [0, 1, 0]], np.diag([0, 1, 0])
    )
    seen = traced_triplets(noise | lone_holes)
    assert set(seen) == set(map(tuple, np.argwhere(chain.TRIPLETS)))
    assert (len({triplet[:2] for triplet in seen}), len(seen)) == (44, 236)


def test_global_distributions_agree_with_plain_counting():
    mask = blobs(120, 1.5)
    seen, found = traced_triplets(mask), features(mask)
    seen = {triplet: count for triplet, count in seen.items() if chain.TRIPLETS[triplet]}
    for name, key, values in [
        ("f1", lambda a, b, c: a, range(8)),
        ("f2", lambda a, b, c: (b - a) % 8, [0, 1, 2, 3, 5, 6, 7]),
        ("f3", lambda a, b, c: (c - 2 * b + a) % 8, range(8)),
        ("f4", lambda a, b, c: (a, b), map(tuple, np.argwhere(chain.PAIRS))),
        ("f5", lambda a, b, c: (a, b, c), map(tuple, np.argwhere(chain.TRIPLETS))),
    ]:
        counts = np.array([sum(n for t, n in seen.items() if key(*t) == v) for v in values])
        np.testing.assert_allclose(found[name], counts / counts.sum(), rtol=1e-6)


def test_curvature_indices_are_pearsons_correlations():
    mask = blobs(50, 2)
    correlations = [
        np.corrcoef(*(np.bincount(side, minlength=8) for side in (turned[-7:], turned[:7])))[0, 1]
        for ring in rings(mask)
        if len(ring) >= 14
        for turned in (ring[i:] + ring[:i] for i in range(len(ring)))
    ]
    angles = np.degrees(np.arccos(correlations)).clip(max=130)
    counts = np.histogram(angles, 11, (0, 130))[0][::-1]
    np.testing.assert_allclose(features(mask)["f6"], counts / counts.sum(), rtol=1e-6)


def test_local_distribution_of_the_window_of_figure_4_11():
    straight_on = {code: np.cumsum(chain.TRIPLETS)[73 * code] for code in (5, 6, 7)}
    window = np.zeros(169, np.uint8)
    window[:42] = [straight_on[5]] * 4 + [straight_on[7]] * 2 + [straight_on[6]] * 36
    directions, turns, changes = local_distributions(window.reshape(1, 13, 13))
    # The roots of 4/42, 36/42 and 2/42 are 0.31, 0.93 and 0.22.
    assert np.argwhere(directions).tolist() == [[5, 3], [6, 9], [7, 2]]
    assert np.argwhere(turns).tolist() == np.argwhere(changes).tolist() == [[0, 9]]
    assert directions.max() == 42


def test_segments_of_a_triangle_a_hole_and_a_dot():
    triangle, dot = [[40, 0], [40, 30], [0, 30]], [[5, 5]]
    outer = Contours(np.array(triangle + dot, np.int32), np.array([0, 3, 4]))
    slopes, long_slopes, corners, long_corners, lengths = segment_distributions(outer)
    assert slopes.tolist() == [1, 0, 1, 0, 1, 0, 0, 0]
    assert long_slopes.tolist() == [30, 0, 50, 0, 40, 0, 0, 0]
    assert corners.tolist() == [0, 0, 0, 0, 0, 0, 2, 1]  # 90°, 127° and 143°
    assert long_corners.tolist() == [0, 0, 0, 0, 0, 0, 70 + 80, 90]
    assert lengths.tolist() == [0] * 7 + [1, 2, 0]
    hole = Contours(np.array(triangle[::-1], np.int32), np.array([0, 3]))
    assert segment_distributions(hole)[2].tolist() == [1, 1, 1, 0, 0, 0, 0, 0]


def test_features_have_the_dimensions_of_table_4_2_and_ignore_position():
    mask = blobs(100, 2)
    found, moved = features(mask), features(np.pad(mask, ((7, 0), (70, 3))))
    assert [f.dimension for f in FEATURES] == [
        8,
        7,
        8,
        44,
        236,
        11,
        80,
        70,
        80,
        8,
        8,
        8,
        8,
        10,
        100,
    ]
    for name, histogram in found.items():
        assert histogram.sum() == pytest.approx(1)
        np.testing.assert_array_equal(histogram, moved[name])


@pytest.mark.parametrize("size", [3, 13, 20])
def test_fragment_descriptors_agree_with_scikit_image(size):
    random = np.random.default_rng(size)
    windows = (
        ndimage.gaussian_filter(random.normal(size=(60, size, size)), (0, 1, 1)) > 0.2
    ).astype("u1")
    rows = describe_fragments(align_fragments(windows))
    assert rows.shape == (60, 4 * size + 6)
    assert ((rows >= 0) & (rows <= 1)).all()
    for window, row in zip(windows, rows, strict=True):
        if not window.any():
            assert not row.any()
            continue
        (region,) = regionprops(window)
        height, width = region.image.shape
        ink = np.pad(region.image, ((0, size - height), (0, size - width)))
        upper, lower = ink.argmax(0) + 1, size - ink[::-1].argmax(0)
        profiles = [ink.sum(1), ink.sum(0), upper * ink.any(0), lower * ink.any(0)]
        np.testing.assert_allclose(row[:-6], np.concatenate(profiles) / size, rtol=1e-6)
        major, minor = np.array(region.inertia_tensor_eigvals) + 1 / 12
        corners = (region.coords[:, None] + [[0, 0], [0, 1], [1, 0], [1, 1]]).reshape(-1, 2)
        shape = [
            np.sqrt(max(1 - minor / major, 0)),
            region.extent,
            min(height, width) / max(height, width),
            (ink & ~ndimage.binary_erosion(ink)).sum() / size**2,
            region.area / ConvexHull(corners).volume,
        ]
        np.testing.assert_allclose(row[-5:], shape, atol=1e-5)


def test_orientation_rises_anticlockwise_from_the_horizontal():
    level = np.zeros((5, 5), np.uint8)
    level[0] = 1
    strokes = np.array([np.eye(5), level, np.eye(5)[::-1], level.T], np.uint8)
    assert describe_fragments(strokes)[:, -6].tolist() == [0.25, 0.5, 0.75, 1]


def test_codebook_histogram_counts_nearest_entries():
    shares = codebook_histogram(np.float32([[0], [1], [2], [9]]), np.float32([[0], [5], [10]]))
    assert shares.tolist() == [0.75, 0, 0.25]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("f5", {"f5": 1}),
        ("f1-f14", dict.fromkeys(NAMES[:14], 1)),
        ("polygon, global", dict.fromkeys(NAMES[:6] + NAMES[9:14], 1)),
        ("f7:1,f5:2", {"f5": 2, "f7": 1}),
        ("hinge:0.5,codebook", {"f15": 1, "hinge": 0.5}),
    ],
)
def test_selections(text, expected):
    assert list(parse_selection(text, ["hinge"]).items()) == list(expected.items())


@pytest.mark.parametrize(
    "text", ["", "f0", "f16", "f9-f2", "f1-f16", "f1,", "f1:", "f1:-1", "f1:nan", "f1:inf", "f1:0"]
)
def test_bad_selections_are_refused(text):
    with pytest.raises(ValueError, match="feature"):
        parse_selection(text)
