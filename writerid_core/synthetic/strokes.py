"""From a line of text to the path of the pen."""

from dataclasses import dataclass

import cv2
import numpy as np

from writerid_core.arrays import Flags, Floats
from writerid_core.synthetic.hand import WARPS, Hand, warp

_STEPS = 6
_T = np.arange(_STEPS) / _STEPS
_HERMITE = np.stack(
    [1 - _T**2 * (3 - 2 * _T), _T * (1 - _T) ** 2, _T**2 * (3 - 2 * _T), _T**3 - _T**2]
)


@dataclass(frozen=True)
class Path:
    """Closely spaced places of the pen."""

    points: Floats
    """(x, y) in pixels, y upwards from the baseline."""
    down: Flags
    """Whether the pen touches the paper from each point to the next."""


def advance(hand: Hand, text: str) -> float:
    """The room that a text takes on average, in pixels."""
    widths = (hand.forms[c].width + hand.letter_gap if c != " " else hand.word_gap for c in text)
    return sum(widths) * hand.stretch * hand.size


def trace(hand: Hand, text: str, random: np.random.Generator) -> Path:
    """One line of writing, never the same twice."""
    points, starts = _skeleton(hand, text, random)
    points[:, 1] += 0.09 * hand.unsteadiness * _swell(points[:, 0], 2.5, random)
    points[:, 1] += 0.16 * _swell(points[:, 0], 16, random)
    path = _spline(points * hand.size, starts, hand.roundness)
    path.points[:] += hand.tremor * smooth_noise((len(path.points), 2), 1.5, random)
    return path


def smooth_noise(shape: tuple[int, int], span: float, random: np.random.Generator) -> Floats:
    """Columns of noise of unit variance that changes over about ``span`` rows."""
    weights = cv2.getGaussianKernel(2 * int(3 * span) + 1, span)
    return np.asarray(
        cv2.filter2D(random.normal(size=shape), -1, weights / np.linalg.norm(weights))
    )


def _swell(x: Floats, length: float, random: np.random.Generator) -> Floats:
    """A slow wave along the line that does not repeat."""
    rates, phases = random.uniform(0.5, 2.5, 3) / length, random.uniform(0, 7, 3)
    return np.asarray(np.sin(x[:, None] * rates + phases).sum(axis=1) / 2)


def _skeleton(hand: Hand, text: str, random: np.random.Generator) -> tuple[Floats, Flags]:
    """The letters' points in their places, and which of them begin a stroke."""
    words = text.split()
    letters = "".join(words)
    forms = [hand.forms[letter] for letter in letters]
    count, loose = len(forms), hand.unsteadiness
    lengths = [len(word) for word in words]
    word = np.repeat(np.arange(len(words)), lengths)
    opens_word = np.diff(word, prepend=-1) > 0
    stays_down = random.random(count) < [hand.joins[letter] for letter in letters]
    joined = np.roll(stays_down, 1) & ~opens_word & [letter.islower() for letter in letters]

    # Letters shrink as a word goes on.
    place = np.arange(count) - np.flatnonzero(opens_word)[word]
    sizes = np.exp(
        loose * (random.normal(0, 0.06, count) + random.normal(0, 0.04, len(words))[word])
    )
    sizes *= 0.93 + 0.15 * 0.7**place
    widths = sizes * [form.width for form in forms]
    gaps = hand.letter_gap + hand.word_gap * opens_word * random.uniform(0.75, 1.25, count)
    gaps += random.normal(0, 0.04 * loose, count)
    lefts = np.cumsum(widths + gaps) - widths - gaps[0]
    slants = hand.slant + random.normal(0, 0.04 * loose, count)

    counts = [len(form.points) for form in forms]
    owner = np.repeat(np.arange(count), counts)
    bends = random.normal(0, 0.03 * loose, (count, WARPS, 2))
    points = warp(np.concatenate([form.points for form in forms]), bends[owner])
    marks = np.concatenate([form.marks for form in forms])
    points += marks[:, None] * random.normal(0, 0.05 * loose, (count, 2))[owner]
    points *= sizes[owner, None]
    points[:, 0] = hand.stretch * (points[:, 0] + lefts[owner]) + slants[owner] * points[:, 1]

    rank = np.arange(len(points)) - (np.cumsum(counts) - counts)[owner]
    first = np.where(joined, 0, [form.lead_in for form in forms])[owner]
    starts = np.concatenate([form.starts for form in forms]) | (rank == first) & ~joined[owner]
    # Dots and bars come last, so that they do not break the joins.
    order = np.argsort(marks, kind="stable")
    order = order[(rank >= first)[order]]
    return points[order], starts[order]


def _spline(points: Floats, starts: Flags, roundness: float) -> Path:
    """Cubic arcs through the points, which come to a cusp where the pen turns back."""
    down = ~np.roll(starts, -1)
    following = np.roll(points, -1, axis=0)
    chords = (following - points) * down[:, None]
    lengths = np.hypot(*chords.T)[:, None]
    leaving = chords / np.maximum(lengths, 1e-9)
    heading = leaving + np.roll(leaving, 1, axis=0)
    straightness = np.hypot(*heading.T)[:, None]
    tangents = roundness * heading * np.minimum(0.6 * straightness, 1.1 / (straightness + 1e-9))
    ends = [points, tangents * lengths, following, np.roll(tangents, -1, axis=0) * lengths]
    arcs = _HERMITE.T @ np.stack(ends, axis=1)
    # Of a move through the air, only its start is kept: the end of the stroke before it.
    kept = down[:, None] | (_T == 0)
    return Path(arcs[kept], np.repeat(down, _STEPS)[kept.ravel()])
