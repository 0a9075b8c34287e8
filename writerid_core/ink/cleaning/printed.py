"""Knowing print by its look: letters that repeat exactly and stand on a rigid line.

The most regular book hands repeat their letters almost as well as worn type does. So a page must
first prove that it holds print at all; only then are its lines judged one by one.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from writerid_core.arrays import Array, Flags, Floats, Grey, Ints
from writerid_core.ink.cleaning.glyphs import twin_distances
from writerid_core.ink.marks import Marks
from writerid_core.ink.rows import chain

EXACT = 0.06
"""A twin this near is out of any scribe's reach."""
CLOSE = 0.14
"""A twin this near is usual in worn type, and not rare in a fine book hand."""


@dataclass(frozen=True)
class _Setting:
    """Marks that may be letters, row by row and from left to right."""

    mark: Ints
    row: Ints
    head: Floats
    foot: Floats
    """Like ``head``, less the page's skew."""
    gap: Floats
    """To the next mark, in letter heights; NaN at the end of a row."""

    def row_mean(self, values: Array) -> Floats:
        return (np.bincount(self.row, values) / np.bincount(self.row))[self.row]

    def near_mean(self, values: Array, reach: int = 5) -> Floats:
        """The mean over each mark's neighbours in its row."""
        place, total = np.arange(len(values)), np.concatenate([[0], np.cumsum(values)])
        first = np.maximum(place - reach, np.searchsorted(self.row, self.row))
        end = np.minimum(place + reach + 1, np.searchsorted(self.row, self.row, side="right"))
        return np.asarray((total[end] - total[first]) / (end - first))

    def in_line(self, edge: Floats, slack: float, reach: int) -> Flags:
        """Whether each mark's edge is level with a neighbour's, within a share of its height."""
        pixels = np.maximum(1.2, slack * (self.foot - self.head))
        level = np.zeros(len(edge), bool)
        for step in range(1, reach + 1):
            agree = np.abs(edge[step:] - edge[:-step]) <= pixels[step:]
            agree &= self.row[step:] == self.row[:-step]
            level[step:] |= agree
            level[:-step] |= agree
        return level


def is_printed(grey: Grey, marks: Marks) -> Flags:
    """Which marks of an upright page are print."""
    printed = np.zeros(len(marks), bool)
    setting = _setting(marks)
    if setting is None:
        return printed
    mark = setting.mark
    steady = setting.near_mean(setting.in_line(setting.foot, 0.05, 2)) >= 0.6
    # Any steady hand repeats its single strokes, upright or slanting.
    compared = steady & ((marks.width > 0.5 * marks.height) & (marks.winding > 1.08))[mark]
    distance = np.full(len(mark), np.inf)
    distance[compared] = twin_distances(grey, marks, mark[compared])
    if not _holds_print(setting, distance, marks.outline[mark] * steady):
        return printed

    tolerance = np.clip(2.5 * np.quantile(distance[distance < CLOSE], 0.25), EXACT, 0.16)
    typeset = setting.near_mean(distance < tolerance) >= 0.25
    # A heading or label in a type of its own has few twins, but is level at head and foot.
    level = setting.in_line(setting.foot, 0.03, 2) & setting.in_line(setting.head, 0.03, 5)
    joined = (marks.width > 1.6 * marks.height)[mark]
    apart = (setting.row_mean(setting.gap < -0.05) < 0.15) & (setting.row_mean(joined) < 0.25)
    length = np.bincount(setting.row)[setting.row]
    repeats = setting.row_mean(distance < tolerance) > 0.1
    typeset |= (setting.row_mean(level) >= 0.6) & apart & ((length <= 8) | repeats)
    if np.average(typeset, weights=marks.outline[mark]) > 0.7:
        # On a printed page a steady line is print too, unless it is long and nothing repeats.
        typeset |= apart & (setting.row_mean(steady) > 0.6) & ((length <= 15) | repeats)
    printed[mark[typeset | (setting.row_mean(typeset) > 0.6)]] = True
    return printed | _among(marks, printed) if printed.any() else printed


def _setting(marks: Marks) -> _Setting | None:
    height = marks.height
    candidate = (height >= 5) & (height > 2.5 * marks.thickness) & (marks.slenderness > 6)
    candidate &= (marks.width < 8 * height) & (marks.slenderness < 1000)
    order, row = chain(marks, candidate)
    long = np.bincount(row)[row] >= 4
    if not long.any():
        return None
    mark, row = order[long], np.unique(row[long], return_inverse=True)[1]
    head, foot, left, right = (
        edge[mark] for edge in (marks.top, marks.bottom, marks.left, marks.right)
    )
    place = (left + right) / 2
    slopes = (foot[3:] - foot[:-3]) / np.maximum(place[3:] - place[:-3], 1)
    drop = place * np.median(slopes[row[3:] == row[:-3]])
    gap = np.where(np.diff(row) == 0, left[1:] - right[:-1], np.nan) / np.median(foot - head)
    return _Setting(mark, row, head - drop, foot - drop, np.append(gap, np.nan))


def _holds_print(setting: _Setting, distance: Floats, weight: Ints) -> bool:
    """Whether letters repeat better than a scribe's: on one line, or over the whole page."""
    exact = distance < EXACT
    if (
        (np.bincount(setting.row, exact)[setting.row] >= 4) & (setting.row_mean(exact) > 0.3)
    ).any():
        return True
    count = np.count_nonzero(weight)
    if not count:
        return False
    luck = 0.6 / np.sqrt(count)
    if np.average(distance < 0.08, weights=weight) > 0.1 + luck:
        return True
    # Worn type gives itself away by the compositor's spaces, far wider than the gaps in words.
    usual, wide = np.nanquantile(setting.gap, [0.5, 0.9])
    spacing = np.clip(wide - 2 * max(usual, 0), 0, 0.45)
    return bool(np.average(distance < CLOSE, weights=weight) > 0.48 - 0.55 * spacing + luck)


def _among(marks: Marks, printed: Flags) -> Flags:
    """Marks no taller than print and right beside it: dots, stops, broken letters."""
    height = np.median(marks.height[printed])
    cell = max(height / 3, 2)
    rows = ((marks.top + marks.bottom) / (2 * cell)).astype(int)
    columns = ((marks.left + marks.right) / (2 * cell)).astype(int)
    grid = np.zeros((rows.max() + 1, columns.max() + 1), np.uint8)
    grid[rows[printed], columns[printed]] = 1
    beside = cv2.dilate(grid, np.ones((7, 15), np.uint8))[rows, columns]
    return np.asarray((beside > 0) & (marks.height < 1.8 * height))
