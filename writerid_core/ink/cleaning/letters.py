"""What is typical of the letters on a page: the units in which cleaning measures everything."""

from dataclasses import dataclass

import cv2
import numpy as np

from writerid_core.arrays import Array, Flags, Floats, Ints
from writerid_core.ink.marks import Marks, coverage

MOST_CELLS = 250_000
PARTS = (1, 0.55)
"""Where lines touch, marks span several and the size comes out too large: so look finer too."""


@dataclass(frozen=True)
class Letters:
    """Sizes in pixels, whichever way up the page lies."""

    size: float
    """The shorter side of a typical letter or joined word."""
    pen: float
    """The width of a typical stroke."""
    cell: int
    """The side of a square in the coarse maps of the page: about a third of ``size``."""
    shape: tuple[int, int]
    """Rows and columns that hold all the ink."""

    def density(self, runs: Ints) -> Floats:
        """A coarse map of the share of ink."""
        return coverage(runs, self.cell, self.shape)

    def blur(self, grid: Floats, high: float, wide: float) -> Floats:
        """A coarse map averaged over a window of so many letter sizes."""
        columns, rows = (round(side * self.size / self.cell) | 1 for side in (wide, high))
        return np.asarray(cv2.blur(grid, (columns, rows), borderType=cv2.BORDER_CONSTANT))

    def at(self, grid: Array, marks: Marks) -> Array:
        """A coarse map's value at the middle of each mark."""
        rows, columns = marks.top + marks.bottom, marks.left + marks.right
        return grid[rows // (2 * self.cell), columns // (2 * self.cell)]

    def stripes(self, density: Floats, part: float) -> tuple[Floats, Floats]:
        """How strongly the ink forms lines across the page, and down it, at each place.

        The lines sought are those of letters ``part`` times the size.
        """
        thin, long, pitch = 0.7 * part, 7 * part, 3 * part
        across, down = self.blur(density, thin, long), self.blur(density, long, thin)
        return (across - self.blur(across, pitch, 0)) ** 2, (down - self.blur(down, 0, pitch)) ** 2

    def lined(self, runs: Ints) -> Floats:
        """A coarse map that nears 1 in level lines of text, 0 in a picture, -1 in upright lines."""
        density, maps = self.density(runs), []
        for part in PARTS:
            across, down = (self.blur(energy, 4, 4) for energy in self.stripes(density, part))
            usual = np.vdot(across, density) / density.sum()
            maps.append((across - down) / (across + down + 0.2 * usual + 1e-12))
        return np.asarray(np.maximum(*maps))


def is_stroke(marks: Marks) -> Flags:
    """Marks that a pen may have drawn: not dots, solid shapes, straight lines or frames."""
    short, long = np.minimum(marks.height, marks.width), np.maximum(marks.height, marks.width)
    frame = (short > 40 * marks.thickness) & (marks.winding < 2.3)
    return (marks.slenderness > 9) & (short > 2.5 * marks.thickness) & (long < 25 * short) & ~frame


def measure_letters(marks: Marks) -> Letters | None:
    """None if no mark is anything like a letter."""
    short = np.minimum(marks.height, marks.width)
    strokes = is_stroke(marks) & (short >= 5)
    if not strokes.any():
        return None
    # By ink, so that dust has no say; but bounded, so that a frame or picture has little.
    weights = np.minimum(marks.area, 60 * marks.thickness**2)[strokes]
    weights = np.minimum(weights, np.sort(weights)[-min(20, len(weights) // 3 + 1)])
    size = weighted_median(short[strokes], weights)
    shape = int(marks.bottom.max()), int(marks.right.max())
    cell = max(size / 3, np.sqrt(shape[0] * shape[1] / MOST_CELLS))
    return Letters(size, weighted_median(marks.thickness[strokes], weights), round(cell), shape)


def weighted_median(values: Array, weights: Array) -> float:
    order = np.argsort(values)
    total = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(total, total[-1] / 2)]])


def is_speck(marks: Marks, pen: float) -> Flags:
    """Marks smaller than any dot that this pen would leave."""
    return marks.area < 0.4 * pen**2
