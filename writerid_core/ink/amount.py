"""How much writing a page has."""

import cv2

from writerid_core.ink.page import Ink


def amount_of_writing(ink: Ink) -> float:
    """Changes between ink and paper along rows and columns, at the standard size of writing.

    It follows the length of the strokes, whatever the pen's width or the scan's resolution.

    >>> import numpy as np
    >>> amount_of_writing(Ink(np.pad(np.ones((2, 10), np.uint8), 1), scale=2.0))
    12.0
    """
    mask = ink.mask
    pairs = [(mask[1:], mask[:-1]), (mask[:, 1:], mask[:, :-1])]
    return sum(cv2.norm(a, b, cv2.NORM_L1) for a, b in pairs if a.size) / ink.scale
