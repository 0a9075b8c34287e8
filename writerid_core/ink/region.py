"""A part of a page's writing."""

import cv2
import numpy as np

from writerid_core.ink.page import Ink
from writerid_core.ink.scale import estimate_scale


def ink_within(ink: Ink, top: int, left: int, height: int, width: int) -> Ink | None:
    """The writing inside a rectangle of the scan, with its own size, or None if there is none."""
    linear, shift = ink.to_scan[:, :2], ink.to_scan[:, 2]
    corners = [(r, c) for r in (top, top + height - 1) for c in (left, left + width - 1)]
    on_mask = np.rint(np.linalg.solve(linear, (corners - shift).T)).astype(int)
    start, stop = on_mask.min(axis=1).clip(0), (on_mask.max(axis=1) + 1).clip(0)
    part = ink.mask[start[0] : stop[0], start[1] : stop[1]]
    if not part.any():
        return None
    x, y, columns, rows = cv2.boundingRect(np.ascontiguousarray(part))
    mask = np.ascontiguousarray(part[y : y + rows, x : x + columns])
    to_scan = np.column_stack([linear, shift + linear @ (start + np.array([y, x]))])
    return Ink(mask, estimate_scale(mask), to_scan, ink.text)
