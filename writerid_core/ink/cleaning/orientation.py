"""Finding pages that lie on their side, and which way is up."""

from dataclasses import replace

import numpy as np

from writerid_core.ink.cleaning.letters import PARTS, Letters, is_stroke, measure_letters
from writerid_core.ink.marks import Marks, connect, transpose
from writerid_core.ink.rows import chain

FEWEST_STROKES = 12
SIDEWAYS = -0.5
"""The `_lie` below which a page is turned. Upright pages stay above zero."""


def quarter_turns(marks: Marks) -> int:
    """0, or the anticlockwise quarter turns (1 or 3) that set a page on its side upright."""
    letters = measure_letters(marks)
    if letters is None:
        return 0
    short, long = np.minimum(marks.height, marks.width), np.maximum(marks.height, marks.width)
    plausible = (short < 4 * letters.size) & (long < 12 * short) & (long > 0.2 * letters.size)
    marks = marks.only(plausible & (marks.thickness < 3 * letters.pen))
    if is_stroke(marks).sum() < FEWEST_STROKES or _lie(marks, letters) > SIDEWAYS:
        return 0
    # The transposed page is the page turned clockwise, in a mirror, which leaves up as it is.
    mirrored = connect(transpose(marks.runs))
    return 3 if _uprightness(mirrored, replace(letters, shape=letters.shape[::-1])) > 0 else 1


def _lie(marks: Marks, letters: Letters) -> float:
    """The logarithm of how much more the ink forms lines across the page than down it."""
    density = letters.density(marks.runs)
    stripes = [letters.stripes(density, part) for part in PARTS]
    ratios = [(across.sum() + 1e-9) / (down.sum() + 1e-9) for across, down in stripes]
    return float(np.log(ratios).mean())


def _uprightness(marks: Marks, letters: Letters) -> float:
    """Positive if level writing is the right way up: three votes, each over its usual spread."""
    lines = letters.blur(letters.density(marks.runs), 0, 7)
    # Ink ends more sharply at the foot of a line than it starts at the head.
    slope = np.diff(lines, axis=0) ** 3
    sharp_foot = -slope.sum() / (np.abs(slope).sum() + 1e-9)
    # More strokes rise above the body of a line than hang below it.
    body = np.maximum(lines - letters.blur(lines, 3, 0), 0) ** 2
    step = max(1, round(0.7 * letters.size / letters.cell))
    above, below = (body[step:] * lines[:-step]).sum(), (body[:-step] * lines[step:]).sum()
    rising = (above - below) / (above + below + 1e-9)
    # Neighbours agree better at their feet than at their heads.
    order, rows = chain(marks, is_stroke(marks) & (marks.height > 0.4 * letters.size))
    steps = np.abs(np.diff([marks.top[order], marks.bottom[order]]))[:, np.diff(rows) == 0]
    heads, feet = np.minimum(steps / letters.size, 0.5).sum(axis=1) / (steps.shape[1] + 10)
    return float(sharp_foot / 0.12 + rising / 0.12 + (heads - feet) / 0.05)
