"""Bringing signatures to one angle and width (Siddiqi 2009, section 5.3)."""

import cv2
import numpy as np

from writerid_core.arrays import Floats, Mask

WIDTH = 300


def normalise_signature(mask: Mask, scale: int = 1) -> tuple[Mask, Floats]:
    """The ink with its inertial axis level and ``scale`` × `WIDTH` pixels long.

    Also the 3×3 matrix that takes (row, column, 1) of the result to the same of ``mask``.
    """
    moments = cv2.moments(mask, binaryImage=True)
    angle = np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    level = np.argwhere(mask) @ turn
    corner, extent = level.min(axis=0) - 0.5, np.ptp(level, axis=0) + 1
    step = extent[1] / (scale * WIDTH)
    back = np.eye(3)
    back[:2, :2], back[:2, 2] = turn * step, turn @ (corner + step / 2)

    smooth = mask.astype(np.float32)
    if step > 1:
        smooth = np.asarray(cv2.GaussianBlur(smooth, (0, 0), 0.3 * step), np.float32)
    size = scale * WIDTH, int(np.ceil(extent[0] / step))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    warped = cv2.warpAffine(smooth, back[1::-1, [1, 0, 2]], size, flags=flags)
    # Cut where the share of ink stays the same, so that a fine pen survives a large reduction.
    wanted = int(np.clip(moments["m00"] / step**2, 1, np.count_nonzero(warped)))
    return np.asarray(warped >= min(0.5, np.sort(warped, axis=None)[-wanted]), np.uint8), back
