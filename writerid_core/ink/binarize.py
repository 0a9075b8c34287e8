"""Telling ink from paper."""

from collections.abc import Callable

import cv2
import numpy as np

from writerid_core.arrays import Grey, Mask


def otsu(grey: Grey) -> Mask:
    """One threshold for the whole page (Otsu 1979)."""
    return np.asarray(cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1])


def flattened(grey: Grey) -> Mask:
    """Otsu's threshold on the page divided by its paper."""
    if not cv2.countNonZero(cv2.inRange(grey, np.array(1), np.array(254))):
        return np.asarray(grey == 0, np.uint8)
    small = cv2.resize(grey[::2, ::2], None, fx=1, fy=1)
    paper = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((15, 15), np.uint8))
    paper = cv2.resize(cv2.blur(paper, (5, 5)), grey.shape[::-1])
    return otsu(np.asarray(cv2.divide(grey, cv2.max(paper, grey), scale=255), np.uint8))


BINARIZERS: dict[str, Callable[[Grey], Mask]] = {"default": flattened, "otsu": otsu}
