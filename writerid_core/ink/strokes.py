"""Finding dark strokes on uneven paper: the work of the default binarizer.

Each stroke is cut at a level of its own, so that hairlines survive beside heavy strokes. Marks
with soft edges are then dropped: they are stains, or writing on the other side of the leaf.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from writerid_core.arrays import Array, Flags, Floats, Grey, Ints, Mask
from writerid_core.compiled import kernel
from writerid_core.ink.marks import connect, find_runs
from writerid_core.ink.paper import Paper, darkness, find_paper, sample_levels, smooth
from writerid_core.ink.survey import stroke_width

_EDGE = 0.42
"""A stroke on grainy paper ends where it has this share of its darkness; otherwise at a half."""
_FAINTEST = 0.6
"""No ink is fainter than this share of Otsu's threshold."""
_SOFTEST = 0.45
"""No mark's edges are less steep than this share of the writing's."""
_CLEAR = 3
"""Ink stands this many deviations clear of the grain, and a mark's middle twice as many."""
_BAND = 96
"""About this many rows are worked on at once, to stay in the processor's cache."""


def find_strokes(grey: Grey) -> Mask:
    """The dark writing on a grey scan."""
    width = stroke_width(grey)
    paper = find_paper(grey, width)
    levels = sample_levels(grey, paper, blur=0)
    blur, edge = (0, 0.5) if levels.spotless else (min((width + 5) // 8, 7), _EDGE)
    if blur:
        levels = sample_levels(grey, paper, blur)
    floor = min(int(max(_FAINTEST * levels.split, _CLEAR * levels.grain)), 255)
    reach = max(1, round(width / 2))
    nearby = np.ones((2 * reach + 1, 2 * reach + 1), np.uint8)

    all_runs, all_edges = [], []
    for dark, own, top, left in _inked_bands(grey, paper, floor, blur):
        highs, lows = cv2.dilate(dark, nearby), cv2.erode(dark, nearby)
        runs = find_runs(_cut(dark[own], highs[own], lows[own], floor, edge))
        runs[:, 0] += own.start
        all_edges.append(_measure(runs, dark, highs, max(1, blur)))
        all_runs.append(runs + np.array([top, left, left], runs.dtype))

    mask = np.zeros(grey.shape, np.uint8)
    if any(map(len, all_runs)):
        runs = np.concatenate(all_runs)
        writing = _is_writing(connect(runs).owner, np.concatenate(all_edges), levels.grain)
        _paint(mask, runs, writing)
    return mask


def _inked_bands(
    grey: Grey, paper: Paper, floor: int, blur: int
) -> Iterator[tuple[Grey, slice, int, int]]:
    """The darkness of each band of the page that may hold ink, with a margin.

    With it come the rows that are the band's own, and its top and left on the page.
    """
    cell, margin = paper.cell, 1
    height = max(_BAND // cell, 8)
    inked = cv2.dilate((paper.darkest > floor).view(np.uint8), np.ones((3, 3), np.uint8))
    for start in range(0, len(inked), height):
        x, y, columns, rows = cv2.boundingRect(inked[start : start + height])
        if rows:
            first = start + y
            top, left = max(first - margin, 0), max(x - margin, 0)
            bottom, right = first + rows + margin, x + columns + margin
            band = smooth(grey[top * cell : bottom * cell, left * cell : right * cell], blur)
            tone = cv2.resize(paper.tone[top:bottom, left:right], None, fx=cell, fy=cell)
            own = slice((first - top) * cell, (first + rows - top) * cell)
            yield darkness(band, tone), own, top * cell, left * cell


def _is_writing(marks: Ints, edges: Floats, grain: float) -> Flags:
    """For each run, whether its mark is clear of the grain and about as sharp as the writing."""
    runs = np.bincount(marks)
    steepness, peak = (np.sqrt(np.bincount(marks, squares) / runs) for squares in edges.T)
    usual = np.quantile(steepness, 0.7, weights=runs * (steepness + 1), method="inverted_cdf")
    return np.asarray((steepness >= _SOFTEST * usual) & (peak > 2 * _CLEAR * grain))[marks]


@kernel
def _cut(dark: Grey, highs: Grey, lows: Grey, floor: int, edge: float) -> Mask:
    """Threshold between the lowest and highest darkness nearby, which keeps small loops open."""
    ink = np.empty(dark.shape, np.uint8)
    share = np.float32(edge)
    for row in range(dark.shape[0]):
        for column in range(dark.shape[1]):
            high = np.float32(highs[row, column])
            # Inside a broad stroke there is no paper nearby, and the lowest is ink too.
            low = min(np.float32(lows[row, column]), np.float32(0.4) * high)
            level = max(low + share * (high - low), np.float32(floor))
            ink[row, column] = np.float32(dark[row, column]) > level
    return ink


@kernel
def _measure(runs: Ints, dark: Grey, highs: Grey, step: int) -> Floats:
    """For each run, the squared gradient at its ends and the squared darkness near its middle."""
    height, width = dark.shape
    edges = np.zeros((len(runs), 2), np.float32)
    for run in range(len(runs)):
        row, start, stop = runs[run, 0], runs[run, 1], runs[run, 2]
        above, below = max(row - step, 0), min(row + step, height - 1)
        for column in (start + 0, stop - 1):
            before, after = max(column - step, 0), min(column + step, width - 1)
            across = np.float32(dark[row, after]) - np.float32(dark[row, before])
            down = np.float32(dark[below, column]) - np.float32(dark[above, column])
            edges[run, 0] += across * across + down * down
        edges[run, 1] = np.float32(highs[row, (start + stop) // 2]) ** 2
    return edges


@kernel
def _paint(mask: Mask, runs: Ints, chosen: Flags) -> None:
    for run in range(len(runs)):
        mask[runs[run, 0], runs[run, 1] : runs[run, 2]] = chosen[run]
