"""Less of a page's writing, as if that were all there was."""

import cv2
import numpy as np

from writerid_core.arrays import Array
from writerid_core.ink.page import Ink
from writerid_core.ink.region import ink_within


def portion(ink: Ink, share: float) -> Ink:
    """A rectangle from the middle of the writing that holds about this share of it."""
    top, height = _middle(cv2.reduce(ink.mask, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S), share**0.5)
    left, width = _middle(ink.mask[top : top + height].sum(axis=0), share**0.5)
    return ink_within(Ink(ink.mask, ink.scale), top, left, height, width) or ink


def _middle(profile: Array, share: float) -> tuple[int, int]:
    running = np.cumsum(profile)
    first, last = np.searchsorted(running, running[-1] * (1 + np.array([-share, share])) / 2)
    return int(first), int(last - first + 1)
