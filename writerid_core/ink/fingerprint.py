"""A few bytes that are nearly the same for every copy of one scan."""

import cv2
import numpy as np
from numpy.typing import NDArray

from writerid_core.arrays import Mask

FINGERPRINT_BYTES = 256


def fingerprint(mask: Mask) -> NDArray[np.uint8]:
    """`FINGERPRINT_BYTES` bytes that say where the ink of a page lies."""
    return np.asarray(
        cv2.resize(mask * np.uint8(255), (16, 16), interpolation=cv2.INTER_AREA)
    ).ravel()
