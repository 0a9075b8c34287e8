"""A picture of what cleaning kept and dropped."""

import numpy as np
from numpy.typing import NDArray

from writerid_core.arrays import Grey, Mask
from writerid_core.ink.page import Ink

# Blue and orange differ in lightness as well as hue, so they suit every kind of colour vision.
KEPT = (0, 68, 160)
DROPPED = (238, 136, 0)


def draw_kept(grey: Grey, binary: Mask, ink: Ink | None) -> NDArray[np.uint8]:
    """The scan, faded, as RGB: the ink kept in dark blue, the rest of ``binary`` in orange."""
    picture = np.repeat((170 + grey // 3)[..., None], 3, axis=2).astype(np.uint8, copy=False)
    picture[binary > 0] = DROPPED
    if ink is not None:
        picture[ink.on_scan(grey.shape) > 0] = KEPT
    return picture
