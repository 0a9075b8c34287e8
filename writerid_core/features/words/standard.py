"""Words brought to one size, so that no feature depends on the scan's resolution."""

import cv2
import numpy as np

from writerid_core.arrays import Floats, Mask

INK_LEVEL = 0.4
"""Where a standard word is darker than this, it is ink."""

_SIDE = 96
_LONGEST = 640
_BLUR = 1.2
_MARGIN = 5


def standard_word(mask: Mask) -> Floats:
    """Smooth ink from 0 to 1, in a box of one area and the word's own proportions, on a margin."""
    left, top, width, height = cv2.boundingRect(mask)
    if not width:
        raise ValueError("a word needs some ink")
    factor = min(_SIDE / np.sqrt(width * height), _LONGEST / max(width, height))
    size = max(round(width * factor), 1), max(round(height * factor), 1)
    ink = mask[top : top + height, left : left + width].astype(np.float32)
    sized = cv2.resize(ink, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR)
    smooth = cv2.GaussianBlur(np.pad(sized, _MARGIN), (0, 0), _BLUR)
    return np.asarray(smooth / smooth.max())


def soft_bins(places: Floats, count: int, reach: float = 1.0) -> Floats:
    """Share each place in 0..1 among the equal bins whose middles are within ``reach`` bins.

    >>> soft_bins(np.array([0.0, 0.375, 0.5]), 2).tolist()
    [[1.0, 0.0], [0.75, 0.25], [0.5, 0.5]]
    """
    weights = np.maximum(reach - np.abs(places[:, None] * count - 0.5 - np.arange(count)), 0)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)
