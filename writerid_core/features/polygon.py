"""Distributions of the segments of polygons: f10 to f14 (thesis 4.1.2)."""

import numpy as np

from writerid_core.arrays import Array
from writerid_core.ink.contours import Contours

_ANGLE_BINS = 8
_LENGTH_EDGES = np.linspace(0, 100, 11)


def segment_distributions(polygons: Contours) -> list[Array]:
    """Counts of slopes, slopes by length, corners, corners by length, and lengths."""
    following = np.arange(1, len(polygons.points) + 1)
    following[polygons.offsets[1:] - 1] = polygons.offsets[:-1]
    down, right = (polygons.points[following] - polygons.points).T.astype(np.float64)
    lengths = np.sqrt(down**2 + right**2)
    headings = np.arctan2(-down, right) * (_ANGLE_BINS / np.pi)
    slopes = np.rint(headings).astype(np.int64) % _ANGLE_BINS
    corners = np.abs((headings[following] - headings) % (2 * _ANGLE_BINS) - _ANGLE_BINS)
    corners = np.minimum((corners + 1e-9).astype(np.int64), _ANGLE_BINS - 1)
    real = lengths > 0
    return [
        np.bincount(slopes, real, _ANGLE_BINS),
        np.bincount(slopes, lengths, _ANGLE_BINS),
        np.bincount(corners, real, _ANGLE_BINS),
        np.bincount(corners, lengths + lengths[following], _ANGLE_BINS),
        np.histogram(lengths[real], _LENGTH_EDGES)[0],
    ]
