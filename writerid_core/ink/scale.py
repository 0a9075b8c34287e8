"""The size of the writing, and bringing pages to one size."""

import cv2
import numpy as np

from writerid_core.arrays import Mask


def estimate_scale(mask: Mask) -> float:
    """How many times larger this writing is than the standard (an ordinary hand at 300 dpi)."""
    heights = cv2.connectedComponentsWithStats(mask)[2][1:, cv2.CC_STAT_HEIGHT]
    return float(np.median(heights)) / 40 if len(heights) else 1.0


def rescale(mask: Mask, factor: float) -> Mask:
    """The same writing, ``factor`` times as large."""
    grey = cv2.resize(mask * np.uint8(255), None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    return np.asarray(grey > 127, np.uint8)
