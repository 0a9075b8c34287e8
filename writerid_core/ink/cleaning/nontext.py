"""Dropping the marks that are not text: borders, charts, pictures, initials, stamps, specks."""

import cv2
import numpy as np

from writerid_core.arrays import Flags, Floats
from writerid_core.ink.cleaning.letters import Letters, is_speck, is_stroke, weighted_median
from writerid_core.ink.marks import Marks

NEIGHBOURHOOD = (3, 7)
"""Height and width, in letter sizes."""


def is_text(marks: Marks, letters: Letters) -> Flags:
    """Which marks of an upright page belong to its text."""
    size, pen = letters.size, letters.pen
    height, width, thickness = marks.height, marks.width, marks.thickness
    speck = is_speck(marks, pen)
    solid = (thickness > 3 * pen) & (thickness > 0.2 * size)
    long, short = np.maximum(height, width), np.minimum(height, width)
    line = (long > 6 * size) & (long > 10 * short) & (marks.winding < 1.15)
    text = ~(speck | solid | line)
    strokes = text & is_stroke(marks)
    whole = strokes & (short > size / 2)
    if not whole.any():
        return whole

    tall = max(4 * size, 2.2 * np.quantile(height[whole], 0.9))
    # A long f is tall too, but has little else to it.
    large = text & ((height > tall) | (width > 30 * size)) & (marks.outline > 5 * tall)
    if large.any() or solid.any():
        lined = letters.lined(marks.runs_of(text))
        # Lines that touch make large marks too, but in the same pen and stripes as the rest.
        least = max(0.2, 0.65 * float(np.median(letters.at(lined, marks)[whole])))
        unlike = (_mean_over(lined, marks, letters) < least) | (thickness > 1.7 * pen)
        foreign = solid | large & unlike
        text &= ~foreign
        if marks.area[foreign].sum() > 0.005 * marks.area.sum():
            text = _without_remains(marks, letters, text, foreign, letters.at(lined, marks))
    company = _ink_around(marks, letters, text & strokes) * np.prod(NEIGHBOURHOOD) * size / pen
    # Alone on the paper, a mark must hold a letter's worth of strokes.
    return text & ((company > 2) | (marks.outline > 10 * size))


def _without_remains(
    marks: Marks, letters: Letters, text: Flags, foreign: Flags, lined: Floats
) -> Flags:
    """Less the small parts of pictures and borders, which lie among the large or on their own."""
    before = text
    for _ in range(2):
        dropped = _ink_around(marks, letters, foreign | before & ~text)
        kept = _ink_around(marks, letters, text)
        text = text & (dropped <= (0.1 + 0.7 * np.maximum(lined, 0)) * (dropped + kept))

    # The more of the page is picture, the more a place must look like text: one pen, in lines.
    like = is_stroke(marks) & (np.abs(np.log(marks.thickness / letters.pen)) < 0.4)
    like &= marks.height > 0.4 * letters.size
    around = _ink_around(marks, letters, before | foreign) + 1e-9
    look = _ink_around(marks, letters, text & like) / around * np.maximum(lined, 0)
    doubt = min(0.4, 2 * marks.area[foreign].sum() / marks.area.sum() - 0.1)
    text &= look >= doubt * weighted_median(look, marks.area * text)

    near = letters.blur(letters.density(marks.runs_of(text)), 1.2, 2.5) > 1e-3
    island = letters.at(cv2.connectedComponents(near.astype(np.uint8))[1], marks)
    ink = marks.area * text
    total, in_lines, in_letters = (np.bincount(island, ink * x)[island] for x in (1, lined, like))
    main = total > 0.25 * ink.sum()
    lines = (in_lines > 0.25 * total) & (in_letters > 0.4 * total)
    word = (total < 15 * letters.size * letters.pen) & (in_letters > 0.85 * total)
    return np.asarray(text & (main | lines | word))


def _ink_around(marks: Marks, letters: Letters, chosen: Flags) -> Floats:
    """The share of each mark's neighbourhood that the chosen marks cover."""
    return letters.at(letters.blur(letters.density(marks.runs_of(chosen)), *NEIGHBOURHOOD), marks)


def _mean_over(grid: Floats, marks: Marks, letters: Letters) -> Floats:
    """The mean of a coarse map over each mark's ink."""
    row, start, stop = marks.runs.T
    values = grid[row // letters.cell, (start + stop) // (2 * letters.cell)]
    return np.bincount(marks.owner, values * (stop - start)) / marks.area
