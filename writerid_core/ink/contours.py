"""The inner and outer borders of the ink."""

from dataclasses import dataclass

import cv2
import numpy as np

from writerid_core.arrays import Ints, Mask


@dataclass(frozen=True)
class Contours:
    """Closed curves, stored flat: curve ``i`` is ``points[offsets[i] : offsets[i + 1]]``."""

    points: Ints
    """(row, column) as int32, C-contiguous. A curve's first point is not repeated at its end."""
    offsets: Ints
    """int64, one more than there are curves."""


def trace_contours(mask: Mask) -> Contours:
    """The ink pixels along every border, by Suzuki and Abe's (1985) border following.

    Ink is 8-connected, and lies to the left of the way of travel as seen on the page: outer borders
    run anticlockwise and those of holes clockwise. A lone pixel is a curve of one point.

    >>> trace_contours(np.ones((2, 2), np.uint8)).points.tolist()
    [[0, 0], [1, 0], [1, 1], [0, 1]]
    """
    curves = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0] if mask.size else ()
    offsets = np.cumsum([0, *map(len, curves)], dtype=np.int64)
    xy = np.concatenate([np.empty((0, 1, 2), np.int32), *curves], axis=None).reshape(-1, 2)
    return Contours(np.stack([xy[:, 1], xy[:, 0]], axis=1), offsets)
