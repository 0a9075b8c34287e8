"""Dropping the marks that are not text: borders, charts, pictures, initials, stamps, specks."""

import numpy as np

from writerid_core.arrays import Flags, Floats
from writerid_core.ink.letters import Letters, is_speck, is_stroke
from writerid_core.ink.marks import Marks


def is_text(marks: Marks, letters: Letters) -> Flags:
    """Which marks of an upright page belong to its text."""
    size, pen = letters.size, letters.pen
    height, width, thickness = marks.height, marks.width, marks.thickness
    long = np.maximum(height, width)
    speck = is_speck(marks, pen)
    solid = (thickness > 3 * pen) & (thickness > 0.2 * size)
    # A line, however it bends or leans, is no longer than its box.
    bare = marks.outline < 2.3 * (height + width)
    line = bare & (long > 4 * size) & (long > 8 * np.minimum(height, width))
    foreign = solid | line
    large = (height > 4 * size) | (width > 30 * size)

    across, down = letters.stripes(letters.density(marks.runs_of(~foreign & ~speck)))
    across, down = letters.blur(across, 4, 4), letters.blur(down, 4, 4)
    usual = np.median(letters.at(across, marks)[is_stroke(marks)])
    lined = (across - down) / (across + down + 0.3 * usual + 1e-12)
    if large.any():
        # Lines that touch make large marks too, but those lie in stripes like the rest.
        foreign |= large & ((_mean_over(lined, marks, letters) < 0.3) | (thickness > 1.8 * pen))
    text = ~foreign & ~speck

    ink = letters.density(marks.runs_of(text & is_stroke(marks)))
    company = letters.at(letters.blur(ink, 3, 7), marks)
    if foreign.any():
        # What is left of a picture or a border lies among the parts already dropped.
        dropped = letters.blur(letters.density(marks.runs_of(foreign & ~line)), 3, 7)
        unlined = letters.at(lined, marks) < 0.2
        text &= ~(unlined & (letters.at(dropped, marks) > 0.3 * company))
    # Alone on the paper, a mark must hold a few letters' worth of strokes.
    return text & ((company * 21 * size**2 > 2.5 * size * pen) | (marks.outline > 10 * size))


def _mean_over(grid: Floats, marks: Marks, letters: Letters) -> Floats:
    """The mean of a coarse map over each mark's ink."""
    row, start, stop = marks.runs.T
    values = grid[row // letters.cell, (start + stop) // (2 * letters.cell)]
    return np.bincount(marks.owner, values * (stop - start)) / marks.area
