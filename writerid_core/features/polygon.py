"""Distributions of the segments of polygons: f10 to f14 (thesis 4.1.2)."""

import numpy as np

from writerid_core.arrays import Array
from writerid_core.ink.contours import Contours

_ANGLE_BINS = 8
_LENGTH_EDGES = np.geomspace(1, 100, 11)


def segment_distributions(polygons: Contours) -> list[Array]:
    """Counts of slopes, slopes by length, corners, corners by length, and lengths.

    Slopes fall in 8 bins of 22.5°, the first centred on the horizontal, anticlockwise. A corner is
    the turn from one segment to the next, in 8 bins of 45° from −180° (concave) to 180° (convex).
    Lengths fall in 10 bins, evenly spaced in logarithm from 1 to 100 pixels; longer ones in none.
    """
    following = np.arange(1, len(polygons.points) + 1)
    following[polygons.offsets[1:] - 1] = polygons.offsets[:-1]
    down, right = (polygons.points[following] - polygons.points).T.astype(np.float64)
    lengths = np.sqrt(down**2 + right**2)
    headings = np.arctan2(-down, right) * (_ANGLE_BINS / np.pi)
    slopes = np.rint(headings).astype(np.int64) % _ANGLE_BINS
    # Rounding must not decide the many turns that lie on an edge, such as right angles.
    turns = np.floor((headings[following] - headings) / 2 + 1e-9).astype(np.int64)
    corners = (turns + _ANGLE_BINS // 2) % _ANGLE_BINS
    real = lengths > 0
    return [
        np.bincount(slopes, real, _ANGLE_BINS),
        np.bincount(slopes, lengths, _ANGLE_BINS),
        np.bincount(corners, real, _ANGLE_BINS),
        np.bincount(corners, lengths + lengths[following], _ANGLE_BINS),
        np.histogram(lengths, _LENGTH_EDGES)[0],
    ]
