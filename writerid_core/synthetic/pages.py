"""Ink on paper."""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

from writerid_core.arrays import Flags, Floats, Grey
from writerid_core.compiled import kernel
from writerid_core.synthetic import prose
from writerid_core.synthetic.hand import Hand, Pen
from writerid_core.synthetic.strokes import Path, advance, smooth_noise, trace

_GRAIN_TILE = 512


def write_page(hand: Hand, seed: int, lines: int = 8, width: int = 1600) -> Grey:
    """A synthetic page, as if scanned at 300 dpi. The seed picks the text, paper and accidents.

    >>> from writerid_core.synthetic import invent_hand
    >>> write_page(invent_hand(1), seed=2, lines=3, width=900).shape[1]
    900
    """
    random = np.random.default_rng([1, seed, int(hand.size * 1e6)])
    margin, pitch = 0.05 * width, hand.line_gap * hand.size
    ink = np.zeros((round(pitch * (lines + 1.2)), width), np.uint8)
    texts = _wrap(hand, prose.words(random), width - 2 * margin)
    rise = random.normal(0, 0.007)
    for line in range(lines):
        path = trace(hand, next(texts), random)
        x, y = path.points.T
        y += (x - width / 2) * (rise + random.normal(0, 0.003))
        left, baseline = margin + random.normal(0, 0.3) * hand.size, pitch * (line + 1.2)
        _draw(ink, path, (baseline, left), hand.pen, random)
    return _on_paper(ink, random)


def write_word(hand: Hand, word: str, seed: int) -> Grey:
    """One synthetic word of unaccented Latin letters or digits, with a margin of paper."""
    if not word.strip() or not set(word) <= {*hand.forms, " "}:
        raise ValueError(f"cannot write {word!r}: a hand knows only {''.join(hand.forms)}")
    random = np.random.default_rng([2, seed, int(hand.size * 1e6), *word.encode()])
    path = trace(hand, word, random)
    left, bottom = path.points.min(axis=0) - hand.size
    right, top = path.points.max(axis=0) + hand.size
    ink = np.zeros((round(top - bottom), round(right - left)), np.uint8)
    _draw(ink, path, (top, -left), hand.pen, random)
    return _on_paper(ink, random)


def _wrap(hand: Hand, words: Iterator[str], room: float) -> Iterator[str]:
    line = next(words)
    for word in words:
        if advance(hand, longer := f"{line} {word}") <= room:
            line = longer
        else:
            yield line
            line = word


def _draw(
    ink: Grey, path: Path, origin: tuple[float, float], pen: Pen, random: np.random.Generator
) -> None:
    x, y = path.points.T
    direction = np.arctan2(np.diff(y, append=y[-1]), np.diff(x, append=x[-1]))
    # The pen presses on its way down, and eases off before it lifts.
    pressure = 1 - 0.1 * np.sin(direction) + 0.07 * smooth_noise((len(x), 1), 8, random)[:, 0]
    pressure -= 0.09 * np.convolve(~path.down, [1, 2, 3, 4, 1])[3:-1]
    nib = 1 + pen.shading * (np.abs(np.sin(direction - pen.nib_angle)) - 0.6)
    radii = pen.radius * nib * (0.3 + 0.7 * pressure)
    shades = 255 * np.minimum(pen.darkness * (0.35 + 0.65 * pressure), 0.96)
    _stamp(ink, origin[0] - y, origin[1] + x, path.down, radii, shades)


@kernel
def _stamp(
    ink: Grey, rows: Floats, columns: Floats, down: Flags, radii: Floats, shades: Floats
) -> None:
    """Draw each step as a capsule with a soft edge."""
    for i in range(len(rows) - 1):
        if not down[i]:
            continue
        row, column = rows[i], columns[i]
        rise, run = rows[i + 1] - row, columns[i + 1] - column
        inverse = 1 / (rise * rise + run * run + 1e-9)
        reach = max(radii[i], radii[i + 1]) + 0.8
        top, bottom = int(row + min(rise, 0) - reach) + 1, int(row + max(rise, 0) + reach) + 1
        left, right = int(column + min(run, 0) - reach) + 1, int(column + max(run, 0) + reach) + 1
        for r in range(max(top, 0), min(bottom, ink.shape[0])):
            for c in range(max(left, 0), min(right, ink.shape[1])):
                t = min(max(((r - row) * rise + (c - column) * run) * inverse, 0.0), 1.0)
                away = np.sqrt((r - row - t * rise) ** 2 + (c - column - t * run) ** 2)
                cover = min(0.5 + (radii[i] + t * (radii[i + 1] - radii[i]) - away) / 1.6, 1.0)
                ink[r, c] = max(ink[r, c], int(cover * shades[i]))


def _on_paper(ink: Grey, random: np.random.Generator) -> Grey:
    height, width = ink.shape
    tones = random.normal(random.uniform(218, 238), 2, (height // 200 + 2, width // 200 + 2))
    paper = cv2.resize(tones.astype(np.uint8), (width, height))
    shifted = np.roll(_grain(), random.integers(_GRAIN_TILE, size=2), axis=(0, 1))
    grain = np.tile(shifted, (height // _GRAIN_TILE + 1, width // _GRAIN_TILE + 1))[:height, :width]
    # Ink takes unevenly on the fibres.
    taken = cv2.multiply(ink, 255 - 3 * grain, scale=1 / 240)
    return np.asarray(cv2.multiply(cv2.add(paper, grain), 255 - taken, scale=1 / 255), np.uint8)


@cache
def _grain() -> Grey:
    noise = np.random.default_rng(0).normal(7, 6, (_GRAIN_TILE, _GRAIN_TILE))
    return np.asarray(cv2.GaussianBlur(noise, (0, 0), 0.8).clip(0, 16), np.uint8)
