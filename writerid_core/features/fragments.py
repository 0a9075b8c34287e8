"""The piece of writing in a window, as 4n + 6 numbers (thesis 3.4.1)."""

import numpy as np

from writerid_core.arrays import Array, Floats, Ints
from writerid_core.compiled import kernel


def at_most(rows: Array, count: int) -> Array:
    """No more than ``count`` of a page's fragments or descriptors, evenly spread.

    >>> at_most(np.arange(10), 4)
    array([0, 2, 5, 7])
    """
    return rows if len(rows) <= count else rows[np.arange(count) * len(rows) // count]


@kernel
def align_fragments(windows: Array) -> Array:
    """Each window's ink, moved into its top left corner."""
    fragments = np.zeros_like(windows)
    size = windows.shape[1]
    for i in range(len(windows)):
        top = left = 0
        while top < size and not windows[i, top].any():
            top += 1
        while left < size and not windows[i, :, left].any():
            left += 1
        for row in range(size - top):
            for column in range(size - left):
                fragments[i, row, column] = windows[i, top + row, left + column]
    return fragments


@kernel
def describe_fragments(fragments: Array) -> Floats:
    """A float32 row in [0, 1] for each aligned n×n fragment; zeros for an empty one.

    First come n values each of: ink per row, ink per column, upper profile and lower profile. Then
    orientation, eccentricity, rectangularity, elongation, perimeter and solidity.
    """
    size = fragments.shape[1]
    rows = np.zeros((len(fragments), 4 * size + 6), np.float32)
    upper, lower = np.empty(size, np.int64), np.empty(size, np.int64)
    hull = np.empty((size + 1, 2), np.int64)
    for i in range(len(fragments)):
        ink, out = fragments[i], rows[i]
        area = sum_y = sum_x = sum_yy = sum_xx = sum_xy = height = width = inner = 0
        for y in range(size):
            amount = moment = 0
            for x in range(size):
                amount += ink[y, x]
                moment += ink[y, x] * x
            out[y] = amount / size
            area, sum_x, sum_xy = area + amount, sum_x + moment, sum_xy + y * moment
            sum_y, sum_yy = sum_y + y * amount, sum_yy + y * y * amount
            height = y + 1 if amount else height
        if not area:
            continue
        for x in range(size):
            amount = first = last = 0
            for y in range(height):
                amount += ink[y, x]
                first = max(first, ink[y, x] * (size - y))
                last = max(last, ink[y, x] * (y + 1))
            upper[x], lower[x] = first, last
            out[size + x], out[3 * size + x] = amount / size, last / size
            out[2 * size + x] = (size + 1 - first) / size if amount else 0
            sum_xx += x * x * amount
            width = x + 1 if amount else width
        for y in range(1, height - 1):
            for x in range(1, width - 1):
                inner += ink[y, x] & ink[y - 1, x] & ink[y + 1, x] & ink[y, x - 1] & ink[y, x + 1]
        xx, yy = area * sum_xx - sum_x**2, area * sum_yy - sum_y**2
        xy = area * sum_xy - sum_x * sum_y
        spread = np.sqrt(float(xx - yy) ** 2 + 4.0 * xy * xy)
        # A pixel is a unit square, whose own variance is 1/12 along each axis.
        major = xx + yy + area**2 / 6 + spread
        convex = _area_under_hull(upper, hull) + _area_under_hull(lower, hull) - size * width
        out[-6] = np.arctan2(-2 * xy, xx - yy) / (2 * np.pi) + 0.5
        out[-5] = np.sqrt(2 * spread / major)
        out[-4] = area / (height * width)
        out[-3] = min(height, width) / max(height, width)
        out[-2] = (area - inner) / size**2
        out[-1] = area / convex
    return rows


@kernel
def _area_under_hull(heights: Ints, hull: Ints) -> float:
    """The area under the tightest concave line over a row of unit-wide bars."""
    count = 0
    for x in range(len(heights) + 1):
        y = max(heights[x - 1] if x else 0, heights[x] if x < len(heights) else 0)
        if y:
            while count > 1 and (hull[count - 1, 0] - hull[count - 2, 0]) * (
                y - hull[count - 1, 1]
            ) >= (hull[count - 1, 1] - hull[count - 2, 1]) * (x - hull[count - 1, 0]):
                count -= 1
            hull[count, 0], hull[count, 1] = x, y
            count += 1
    doubled = 0
    for i in range(1, count):
        doubled += (hull[i, 0] - hull[i - 1, 0]) * (hull[i, 1] + hull[i - 1, 1])
    return doubled / 2
