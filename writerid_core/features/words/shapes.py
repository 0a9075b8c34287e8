"""Three descriptions of a character's outline: WMR, shape curvature and shape context."""

import numpy as np

from writerid_core.arrays import Array, Floats
from writerid_core.features.words.characters import CharacterFeature, Outline
from writerid_core.features.words.standard import soft_bins

CURVATURE_STEPS = 24
CONTEXT_POINTS = 16

_CURVATURE_BINS = 5
_RINGS = 3


def describe_wmr(outline: Outline) -> Floats:
    """The word model recogniser's 74 values: aspect, stroke ratio, then 3×3 cells × 8 slopes.

    A slope's share of its cell is divided by the largest share that it has in any cell. Slope 0
    runs to the right, and they turn clockwise.
    """
    x, y = outline.places.real, outline.places.imag
    width, height = np.ptp(x) + 1, np.ptp(y) + 1
    down, across = (soft_bins(_quantiles(values), 3) for values in (y, x))
    counts = (down[:, :, None] * across[:, None]).reshape(-1, 9).T @ _octants(outline.tangents)
    shares = counts / (counts.sum(axis=1, keepdims=True) + 1e-6)
    slopes = shares / (shares.max(axis=0) + 1e-6)
    return np.append([width / (width + height), len(x) / (4 * (width + height))], slopes)


def describe_curvature(outline: Outline) -> Floats:
    """How curvature is distributed at 24 angles of a full turn, shaped (10, 24).

    Rows 0 to 4, from the sharpest left turn to the sharpest right, count the points that lie at
    that angle from the centre; rows 5 to 9, those at which the contour runs that way. Unlike the
    order of points along a contour, neither changes when a stroke breaks or two strokes touch.
    """
    bends = soft_bins(0.5 + 0.5 * np.tanh(1.5 * outline.curvatures), _CURVATURE_BINS)
    steps = np.linspace(0, 2 * np.pi, CURVATURE_STEPS, endpoint=False)
    counts = [
        bends.T @ np.exp(16 * (np.cos(np.angle(vectors)[:, None] - steps) - 1))
        for vectors in (outline.places - outline.places.mean(), outline.tangents)
    ]
    return np.asarray(np.sqrt(np.vstack(counts) / len(bends)))


def describe_context(outline: Outline) -> Floats:
    """Sixteen evenly spaced points, shaped (26, 16): x, y, then a histogram of 3 rings × 8 octants.

    The histogram tells where the rest of the outline lies as seen from the point, and holds roots
    of shares. Lengths are in widths of the character, taken as three times its radius of gyration.
    """
    places = outline.places - outline.places.mean()
    places /= 3 * places.std() + 1e-6
    chosen = places[((np.arange(CONTEXT_POINTS) + 0.5) * len(places) / CONTEXT_POINTS).astype(int)]
    offsets = (places - chosen[:, None]).ravel()
    # The rings span four octaves, up to the character's width.
    rings = soft_bins(np.clip(1 + np.log2(np.abs(offsets) + 1e-6) / 4, 0, 1), _RINGS)
    by_point = (CONTEXT_POINTS, len(places), -1)
    counts = rings.reshape(by_point).transpose(0, 2, 1) @ _octants(offsets).reshape(by_point)
    roots = np.sqrt(counts.reshape(CONTEXT_POINTS, -1) / len(places))
    return np.vstack([chosen.real, chosen.imag, roots.T])


def _quantiles(values: Floats) -> Floats:
    return np.asarray((np.searchsorted(np.sort(values), values) + 0.5) / len(values))


def _octants(vectors: Array) -> Floats:
    """Share each vector between the two nearest of eight directions."""
    apart = (np.angle(vectors)[:, None] * 4 / np.pi - np.arange(8) + 4) % 8 - 4
    return np.asarray(np.maximum(1 - np.abs(apart), 0))


wmr = CharacterFeature(74, describe_wmr)
shape_curvature = CharacterFeature(2 * _CURVATURE_BINS * CURVATURE_STEPS, describe_curvature)
shape_context = CharacterFeature((2 + 8 * _RINGS) * CONTEXT_POINTS, describe_context)
