"""Telling ink from paper."""

from collections.abc import Callable

import cv2
import numpy as np

from writerid_core.arrays import Grey, Mask


def otsu(grey: Grey) -> Mask:
    """One threshold for the whole page (Otsu 1979)."""
    return np.asarray(cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1])


BINARIZERS: dict[str, Callable[[Grey], Mask]] = {"default": otsu, "otsu": otsu}
