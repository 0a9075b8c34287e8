"""Taking ruled lines out of the writing that touches them."""

import numpy as np

from writerid_core.arrays import Flags, Ints
from writerid_core.compiled import kernel
from writerid_core.ink.cleaning.letters import Letters
from writerid_core.ink.marks import Marks, connect, transpose

SHORTEST_RULE = 12
"""In letter sizes: longer than any stroke of a word."""


def without_ruling(marks: Marks, letters: Letters) -> Marks:
    """The same ink less its long, thin, straight lines. Strokes that cross them stay whole."""
    length = SHORTEST_RULE * letters.size
    long = np.maximum(marks.height, marks.width) > length
    if not long.any():
        return marks
    runs = marks.runs_of(long)
    for _ in ("down the page", "across it"):
        runs = transpose(runs[~_on_rule(runs, 2.5 * letters.pen + 1, letters.size, length)])
    runs = np.concatenate([marks.runs_of(~long), runs])
    return connect(runs[np.argsort(runs[:, 0].astype(np.int64) << 32 | runs[:, 1], kind="stable")])


@kernel
def _on_rule(runs: Ints, widest: float, gap: float, length: float) -> Flags:
    """Follow narrow runs down the page, over gaps, and flag those on long straight tracks."""
    track = np.full(len(runs), -1, np.int32)  # named after its first run
    last = np.zeros(len(runs), np.int32)
    count = np.zeros(len(runs), np.int32)
    breadth = np.zeros(len(runs), np.float32)
    course = np.zeros(len(runs), np.float32)  # moves slowly, so that no curve can be followed
    # Columns are doubled, so that the middle of a run is a whole number.
    at_column = np.full(2 * runs[:, 2].max() + 4 if len(runs) else 0, -1, np.int32)
    for run in range(len(runs)):
        row, middle = runs[run, 0], runs[run, 1] + runs[run, 2]
        wide = runs[run, 2] - runs[run, 1]
        if wide > widest:
            continue
        best = run
        course[run] = middle
        for column in range(max(middle - 3, 0), middle + 4):
            other = at_column[column]
            if other < 0 or count[other] <= count[best] or abs(course[other] - middle) > 3:
                continue
            if row - runs[last[other], 0] <= gap:
                best = other
        # A stroke that meets the rule widens it, and must not lead the track astray.
        if count[best] > gap and wide > breadth[best] / count[best] + 1.5:
            continue
        course[best] += 0.1 * (middle - course[best])
        at_column[int(course[best] + 0.5)], track[run], last[best] = best, best, run
        count[best] += 1
        breadth[best] += wide
    ruled = np.zeros(len(runs), np.bool_)
    for run in range(len(runs)):
        first = track[run]
        if first >= 0:
            span = runs[last[first], 0] - runs[first, 0]
            drift = abs(runs[last[first], 1] - runs[first, 1])
            ruled[run] = span > length and count[first] > 0.6 * span and drift < 0.1 * span
    return ruled
