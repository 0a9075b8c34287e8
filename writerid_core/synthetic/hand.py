"""An invented writer: the habits that stay the same from page to page."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from writerid_core.arrays import Floats
from writerid_core.synthetic.letters import FORMS, Form

WARPS = 6
"""How many smooth fields `warp` mixes."""


@dataclass(frozen=True)
class Pen:
    """What the line looks like. Lengths are in pixels."""

    radius: float
    darkness: float
    shading: float
    """How much wider a stroke is across the nib than along it."""
    nib_angle: float


@dataclass(frozen=True)
class Hand:
    """A writer's habits. Lengths are in heights of a small letter unless stated."""

    forms: Mapping[str, Form]
    joins: Mapping[str, float]
    """The chance that the pen stays down after each character."""
    size: float
    """The height of a small letter, in pixels."""
    stretch: float
    slant: float
    letter_gap: float
    word_gap: float
    line_gap: float
    roundness: float
    unsteadiness: float
    """How much one repeat of a letter differs from another."""
    tremor: float
    """The shake of the line, in pixels."""
    pen: Pen


def invent_hand(seed: int) -> Hand:
    """The same seed always gives the same writer."""
    random = np.random.default_rng([0, seed])
    between = random.uniform
    ascent, descent, cursive = between(0.7, 1.4), between(0.7, 1.3), between(0.1, 1.4)
    manner = random.normal(0, 0.035, (WARPS, 2))
    forms, joins = {}, {}
    for letter, choices in FORMS.items():
        form = choices[random.integers(len(choices))]
        points = warp(form.points, manner + random.normal(0, 0.03, (WARPS, 2)))
        y = points[:, 1]
        y += (ascent - 1) * np.maximum(y - 1, 0) + (descent - 1) * np.minimum(y, 0)
        width = form.width + points[:, 0].max() - form.points[:, 0].max()
        forms[letter] = replace(form, points=points, width=width)
        # A stroke that ends far from where the next letter begins is seldom carried on.
        last_x, last_y = form.points[~form.marks][-1]
        handy = last_x > form.width - 0.35 and -0.2 < last_y < 1.2
        joins[letter] = letter.islower() * (cursive + between(-0.3, 0.3)) * (1 if handy else 0.2)
    return Hand(
        forms,
        joins,
        size=between(19, 28),
        stretch=between(1.0, 1.4),
        slant=between(-0.2, 0.6),
        letter_gap=between(0.1, 0.25) + 0.12 * cursive,
        word_gap=between(0.8, 1.4),
        line_gap=2.3 + ascent + descent + between(-0.2, 0.4),
        roundness=between(0.75, 1.2),
        unsteadiness=between(0.8, 1.35),
        tremor=between(0.1, 0.45),
        pen=Pen(between(1.6, 2.3), between(0.68, 0.86), between(0.05, 0.5), between(-0.2, 1.0)),
    )


def warp(points: Floats, weights: Floats) -> Floats:
    """Bend a letter smoothly. ``weights`` is `WARPS` × 2, or one such matrix for each point."""
    x, y = points.T
    across, up = np.sin(4 * x), np.sin(3 * y)
    fields = np.stack([x - 0.4, y - 0.4, across, up, np.cos(3 * y), across * up], axis=1)
    return np.asarray(points + np.einsum("...k,...kj->...j", fields, weights))
