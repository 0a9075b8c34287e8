"""The paper under the writing: its tone from place to place, and its grain."""

from dataclasses import dataclass

import cv2
import numpy as np

from writerid_core.arrays import Array, Grey
from writerid_core.compiled import kernel

_WIDEST = 5
"""What is dark over more than this many stroke widths, both ways, is a stain or a border."""
_FLARE = 96
"""Added to the tone before dividing by it, so that the noise of a black bed is not magnified."""
_LEAST_GRAIN = 2.0
"""Rounding and compression leave this much on any paper."""


@dataclass(frozen=True)
class Paper:
    """A page's paper, on a grid of square cells."""

    cell: int
    tone: Array
    darkest: Array
    """The greatest `darkness` in each cell."""


@dataclass(frozen=True)
class Levels:
    """How `darkness` is distributed over a page."""

    split: float
    """Otsu's threshold."""
    grain: float
    """The standard deviation of bare paper."""
    spotless: bool
    """Whether most of the paper has no grain at all."""


def find_paper(grey: Grey, stroke_width: int) -> Paper:
    """What is left of a page when a grey closing fills in its strokes."""
    cell = max(3, stroke_width)
    means, minima = _cells(grey, cell)
    # Without padding, a narrow border along the image's edge would be filled in like a stroke.
    pad = _WIDEST
    padded = cv2.copyMakeBorder(means, pad, pad, pad, pad, cv2.BORDER_REPLICATE)
    closed = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, np.ones((_WIDEST, _WIDEST), np.uint8))
    tone = closed[pad:-pad, pad:-pad].copy()
    return Paper(cell, tone, darkness(minima, tone))


def smooth(grey: Grey, radius: int) -> Array:
    return cv2.GaussianBlur(grey, (2 * radius + 1, 2 * radius + 1), 0)


def sample_levels(grey: Grey, paper: Paper, blur: int) -> Levels:
    """The levels of a page that is smoothed over ``blur`` pixels, from some cells' centres."""
    step = max(1, len(paper.tone) // 48)
    rows, columns = (np.arange(n) * paper.cell + paper.cell // 2 for n in paper.tone.shape)
    around = rows[::step, None] + np.arange(-blur, blur + 1)
    strips = smooth(grey.take(around.ravel(), axis=0, mode="clip"), blur)
    sample = strips[blur :: 2 * blur + 1].take(columns, axis=1, mode="clip")
    darker = darkness(sample, paper.tone[::step].copy())
    split = cv2.threshold(darker, 0, 1, cv2.THRESH_OTSU)[0]
    # Measured from the lightest tone nearby, so that the edge of a border does not count.
    lighter = darkness(cv2.dilate(paper.tone, np.ones((3, 3), np.uint8))[::step].copy(), sample)
    # Ink inflates the dark side, and the gaps in close writing the light side.
    grain = min(_deviation(darker), _deviation(lighter))
    spotless = np.count_nonzero(darker <= 1) > 2 / 3 * np.count_nonzero(darker <= split)
    return Levels(split, max(grain, _LEAST_GRAIN), bool(spotless))


def _deviation(one_side: Array) -> float:
    """The standard deviation of a normal distribution, from the values above its mean of 0."""
    counts = np.bincount(one_side.ravel(), minlength=2)[1:].cumsum()
    return float(np.searchsorted(counts, counts[-1] / 2) + 1) / 0.6745


@kernel
def darkness(grey: Array, tone: Array) -> Grey:
    """How much darker each pixel is than its paper's tone, as if the paper were white."""
    result = np.empty(grey.shape, np.uint8)
    for row in range(grey.shape[0]):
        for column in range(grey.shape[1]):
            paper = np.float32(tone[row, column])
            lack = max(paper - np.float32(grey[row, column]), np.float32(0))
            gain = np.float32(255 + _FLARE) / (paper + np.float32(_FLARE))
            result[row, column] = np.int32(lack * gain)
    return result


@kernel
def _cells(grey: Grey, cell: int) -> tuple[Grey, Grey]:
    """The mean and the minimum of each cell. Those at the far edges may be cut short."""
    height, width = grey.shape
    means = np.empty((-(-height // cell), -(-width // cell)), np.uint8)
    minima = np.empty_like(means)
    sums, lows = np.empty(width, np.uint32), np.empty(width, np.uint8)
    for i in range(means.shape[0]):
        rows = min(cell, height - i * cell)
        sums[:] = 0
        lows[:] = 255
        for row in range(i * cell, i * cell + rows):
            line = grey[row]
            for column in range(width):
                sums[column] += line[column]
                lows[column] = min(lows[column], line[column])
        for j in range(means.shape[1]):
            columns = min(cell, width - j * cell)
            total, low = 0, 255
            # Unsigned, to spare the test for a negative index.
            for column in range(np.uint64(j * cell), np.uint64(j * cell + columns)):
                total += sums[column]
                low = min(low, lows[column])
            means[i, j] = np.int32(np.float32(total) / np.float32(rows * columns) + np.float32(0.5))
            minima[i, j] = low
    return means, minima
