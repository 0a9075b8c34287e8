"""Whether what cleaning leaves is writing, or the last scraps of a page that holds none."""

import numpy as np

from writerid_core.ink.cleaning.letters import Letters, is_stroke
from writerid_core.ink.marks import Marks
from writerid_core.ink.rows import chain

WORD = 25
"""Roughly the outline of a word, in letter sizes."""


def is_writing(
    text: Marks, letters: Letters, shape: tuple[int, ...], *, ink: int, print_outline: int
) -> bool:
    """Judge the text kept from ``ink`` pixels on a page of this shape. Doubt counts in its favour.

    ``print_outline`` measures the print that was taken out before.
    """
    outline = text.outline.sum()
    words = outline / letters.size / WORD
    # A small region may be a single word; on a whole page, so little is a folio number or a blot.
    if words < (2 if shape[0] * shape[1] > 500 * letters.size**2 else 0.4):
        return False
    kept = text.area.sum() / ink
    by_pen = is_stroke(text) & (text.height > 0.4 * letters.size)
    order, rows = chain(text, by_pen)
    by_pen &= np.abs(np.log(text.thickness / letters.pen)) < 0.3
    mostly_print = print_outline > outline
    middle = np.array([text.top + text.bottom, text.left + text.right]).T / shape / 2
    # Most of the ink in strokes of one pen is writing, at whatever angle it runs; but stubby marks
    # spread evenly from edge to edge (a deviation of 0.29) may be coarse noise.
    mottled = words > 20 and letters.size < 7 * letters.pen and middle.std(axis=0).min() > 0.27
    if not (mostly_print or mottled) and kept * text.outline[by_pen].sum() > 0.45 * outline:
        return True

    in_line = by_pen & (letters.at(letters.lined(text.runs), text) > 0.4)
    in_line[order] &= np.bincount(rows, text.width[order])[rows] > 4 * letters.size
    share = text.outline[in_line].sum() / outline
    if mostly_print:
        # A line by a fine pen will do; heavy strokes may be headings that were missed.
        enough = np.interp(letters.size / letters.pen, [5.5, 8], [50, 6])
        return bool(kept > 0.25 and share > 0.4 and share * words > enough)
    # The edges of a book look like lines too, so on a dirty page the rim does not count. The
    # less of the text lies in lines, the more of it there must be.
    inner = text.outline[in_line & (np.abs(middle - 0.5) < 0.44).all(axis=1)].sum() / outline
    return bool((kept > 0.7 and share > 0.2) or inner**4 * words > 0.15)
