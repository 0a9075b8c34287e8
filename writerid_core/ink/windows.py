"""Small square windows laid over the writing (thesis 3.3)."""

from typing import Literal

import cv2
import numpy as np

from writerid_core.arrays import Array, Ints, Mask
from writerid_core.compiled import kernel
from writerid_core.ink.skeleton import skeletonize

Placement = Literal["adaptive", "sliding", "regular"]


def place_windows(mask: Mask, size: int, placement: Placement = "adaptive") -> Ints:
    """The top left (row, column) of windows that hold ink. They may reach past the page.

    ``regular`` is a grid. ``sliding`` cuts each component into bands and slides windows along
    them. ``adaptive`` follows each stroke's skeleton from window to window, twice: from the top
    of the page and from the bottom, so that less hangs on where a chain of windows starts.

    >>> place_windows(np.eye(6, dtype=np.uint8), 3, "regular").tolist()
    [[0, 0], [3, 3]]
    """
    if not mask.size:
        return np.empty((0, 2), np.int64)
    if placement == "regular":
        rows, columns = (np.arange(0, length, size) for length in mask.shape)
        inked = np.maximum.reduceat(np.maximum.reduceat(mask, rows), columns, axis=1)
        return np.argwhere(inked) * size
    if placement == "sliding":
        _, labels, boxes, _ = cv2.connectedComponentsWithStats(mask)
        return _slide(labels, boxes[:, cv2.CC_STAT_TOP].copy(), size)
    margin = size + 1
    ink, skeleton = (np.pad(image, margin) for image in (mask, skeletonize(mask)))
    seeds = np.flatnonzero(skeleton.view(np.bool_))
    turned = _follow(cv2.flip(ink, -1), cv2.flip(skeleton, -1), ink.size - 1 - seeds[::-1], size)
    upright = _follow(ink, skeleton, seeds, size)
    return np.concatenate([upright, np.subtract(ink.shape, size) - turned]) - margin


@kernel
def cut_windows(image: Array, corners: Ints, size: int) -> Array:
    """What each window shows of an image, as (windows, size, size); zero beyond the image."""
    windows = np.zeros((len(corners), size, size), image.dtype)
    for i in range(len(corners)):
        top, left = corners[i, 0], corners[i, 1]
        for row in range(max(top, 0), min(top + size, image.shape[0])):
            for column in range(max(left, 0), min(left + size, image.shape[1])):
                windows[i, row - top, column - left] = image[row, column]
    return windows


@kernel
def _slide(labels: Array, tops: Array, size: int) -> Ints:
    """Sweep the columns; each band of each component remembers how far it is covered."""
    height, width = labels.shape
    first_band = np.zeros(len(tops) + 1, np.int64)
    for row in range(height):
        for label in labels[row]:
            first_band[label + 1] = (row - tops[label]) // size + 1 if label else 0
    first_band = np.cumsum(first_band)
    covered = np.zeros(first_band[-1], np.int64)
    corners = [0][:0]  # an empty list whose type numba can tell
    for column in range(width):
        for row in range(height):
            label = labels[row, column]
            if label:
                band = (row - tops[label]) // size
                if covered[first_band[label] + band] <= column:
                    covered[first_band[label] + band] = column + size
                    corners.extend((tops[label] + band * size, column))
    return np.array(corners).reshape(-1, 2)


@kernel
def _follow(ink: Array, skeleton: Array, seeds: Ints, size: int) -> Ints:
    """Each window erases the ink and skeleton under it, and holds a skeleton pixel of its own."""
    corners = np.empty((len(seeds), 2), np.int64)
    stack = np.empty(len(seeds), np.int64)
    amounts = np.empty(2 * size - 1, np.int64)
    count = 0
    for seed in seeds:
        row, column = divmod(seed, skeleton.shape[1])
        if not skeleton[row, column]:
            continue
        top = row
        while top > row - size // 2 and ink[top - 1, column]:
            top -= 1
        left = _best_start(ink, top, column, size, amounts)
        depth = 0
        while top >= 0:
            ink[top : top + size, left : left + size] = 0
            skeleton[top : top + size, left : left + size] = 0
            corners[count, 0], corners[count, 1] = top, left
            stack[depth] = count
            count, depth, top = count + 1, depth + 1, -1
            while depth and top < 0:
                last = stack[depth - 1]
                top, left = _next_window(
                    ink, skeleton, corners[last, 0], corners[last, 1], size, amounts
                )
                depth -= top < 0
    return corners[:count]


@kernel
def _next_window(
    ink: Mask, skeleton: Mask, top: int, left: int, size: int, amounts: Ints
) -> tuple[int, int]:
    """A window against the first side (E, W, S, N) that uncovered skeleton touches, or (-1, -1)."""
    for column, beside in ((left + size, left + size), (left - 1, left - size)):
        for row in range(top, top + size):
            if skeleton[row, column]:
                return _best_start(ink.T, beside, row, size, amounts), beside
    for row, beside in ((top + size, top + size), (top - 1, top - size)):
        for column in range(left - 1, left + size + 1):
            if skeleton[row, column]:
                return beside, _best_start(ink, beside, column, size, amounts)
    return -1, -1


@kernel
def _best_start(ink: Mask, top: int, through: int, size: int, amounts: Ints) -> int:
    """Slide a window along its rows, keeping column ``through`` inside, to hold the most ink."""
    first = through - size + 1
    strip = ink[top : top + size, first : through + size]
    for i in range(2 * size - 1):
        amount = 0
        for row in range(size):
            amount += strip[row, i]
        amounts[i] = amount
    held = most = earliest = latest = 0
    for i in range(1, size):
        held += amounts[i + size - 1] - amounts[i - 1]
        if held > most:
            most, earliest = held, i
        if held == most:
            latest = i
    return first + (earliest + latest) // 2
