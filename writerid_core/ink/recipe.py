"""From a grey scan to its `Ink`."""

from collections.abc import Sequence
from typing import Literal

import cv2
import numpy as np

from writerid_core.arrays import Floats, Grey
from writerid_core.ink.binarize import BINARIZERS
from writerid_core.ink.page import Ink
from writerid_core.ink.scale import estimate_scale

Kind = Literal["page", "signature", "word"]

VERSION = 1
"""Raised whenever a released recipe's output changes, so that stores read their scans again."""


class NoWritingError(Exception):
    """The scan holds no handwriting. The message says what it holds instead."""


def extract_ink(
    grey: Grey,
    *,
    kind: Kind = "page",
    binarizer: str = "default",
    clean: bool = True,
    lines: Sequence[Floats] | None = None,
) -> Ink:
    """The handwriting on a scan. ``lines`` are polygons of (row, column) around its text lines."""
    mask = BINARIZERS[binarizer](grey)
    left, top, width, height = cv2.boundingRect(mask)
    if not width or grey.min() == grey.max():
        raise NoWritingError("blank")
    mask = np.ascontiguousarray(mask[top : top + height, left : left + width])
    return Ink(mask, estimate_scale(mask), np.array([[1.0, 0, top], [0, 1, left]]))
