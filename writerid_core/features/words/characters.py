"""A word as the outlines of its characters."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from writerid_core.arrays import Array, Floats, Mask
from writerid_core.features.words.segmentation import segment_word
from writerid_core.features.words.standard import INK_LEVEL, standard_word
from writerid_core.ink.contours import trace_contours

MOST_CHARACTERS = 32
"""A longer word is cut into this many pieces."""

_SHORTEST_CONTOUR = 8
_SMOOTHING = 2.0


@dataclass(frozen=True)
class Outline:
    """Points along inner and outer contours, in order. Places and directions are x + iy, y down."""

    places: Array
    tangents: Array
    curvatures: Floats
    """The turn, in radians, from two points before to two points after."""

    def __getitem__(self, which: Array) -> "Outline":
        return Outline(self.places[which], self.tangents[which], self.curvatures[which])


@dataclass(frozen=True)
class CharacterFeature:
    """A way to describe one character by ``size`` values."""

    size: int
    describe: Callable[[Outline], Floats]

    def __call__(self, mask: Mask, text: str) -> Floats:
        """A float32 row for each letter or digit of ``text``: its confidence, then its values.

        Rows run from left to right. A segment with no contour in it is all zeros.
        """
        count = min(max(sum(map(str.isalnum, text)), 1), MOST_CHARACTERS)
        word = standard_word(mask)
        segmentation = segment_word(word, count)
        # The whole word is traced before it is cut, so that a cut adds no edge of its own.
        outline = trace_outline(np.asarray(word > INK_LEVEL, np.uint8))
        owners = segmentation.characters_at(outline.places.imag, outline.places.real)
        rows = np.zeros((count, 1 + self.size), np.float32)
        for character in np.unique(owners):
            rows[character, 0] = segmentation.confidences[character]
            rows[character, 1:] = self.describe(outline[owners == character]).ravel()
        return rows


def trace_outline(mask: Mask) -> Outline:
    """The smoothed contours of the ink, without those of specks."""
    contours = trace_contours(mask)
    sizes = np.diff(contours.offsets)
    starts, lengths = (np.repeat(values, sizes) for values in (contours.offsets[:-1], sizes))

    def ahead(steps: int | Array) -> Array:
        return np.asarray(starts + (np.arange(len(starts)) - starts + steps) % lengths)

    reach = np.arange(-6, 7)[:, None]
    weights = np.exp(-0.5 * (reach / _SMOOTHING) ** 2)
    places = np.sum((contours.points @ [1j, 1])[ahead(reach)] * weights, axis=0) / weights.sum()
    tangents = np.exp(1j * np.angle(places[ahead(1)] - places[ahead(-1)]))
    curvatures = np.angle(tangents[ahead(2)] / tangents[ahead(-2)])
    return Outline(places, tangents, curvatures)[lengths >= _SHORTEST_CONTOUR]
