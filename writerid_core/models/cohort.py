"""Distances measured against a cohort of other hands (adaptive symmetric normalisation).

A plain hand is near to many, an odd one to few, and a rare script is near only to its own kind,
however few of those there are. Against its own nearest strangers, each page is on one scale.
"""

from typing import NamedTuple

import numpy as np

from writerid_core.arrays import Flags, Floats

FEWEST_HANDS = 16

_NEAREST, _NEAR_SHARE = 2, 4
_FARTHEST_RANK = 8
"""Beyond it, the level would miss a rare script again."""
_PRIOR_HANDS = 40
_LEAST_SPREAD = 1e-6
_NEW_SHIFT, _NEW_STRETCH = 2.5, 0.2
_USUAL_TO_NEAREST = 4
"""In spreads: how much nearer the nearest of a whole cohort are than the best of a handful."""


class Background(NamedTuple):
    """For each page, the distance to its nearest strangers, and how the near ones spread."""

    level: Floats
    spread: Floats


def background(to_cohort: Floats, is_new: Flags, fitted: Flags) -> Background:
    """From each page's distances to a cohort that has one page of each hand.

    Pages in a whitening's sample are pushed away from all others. So the ``fitted`` part of the
    cohort understates how near a stranger may come to a page that ``is_new`` to that whitening.
    """
    (level, spread), nearest = _strangers(to_cohort)
    novelty = (is_new * (nearest & fitted).sum(axis=1) / nearest.sum(axis=1)).astype(level.dtype)
    return Background(level - _NEW_SHIFT * novelty * spread, spread * (1 + _NEW_STRETCH * novelty))


def with_locals(lent: Background, lent_hands: int, to_locals: Floats) -> Background:
    """The stricter of a lender's background and that of the borrower's own hands, however few."""
    if to_locals.shape[1] >= FEWEST_HANDS:
        # The nearest of more hands are nearer, so look as far down as the lender's share of them.
        rank = round(_NEAREST * to_locals.shape[1] / lent_hands)
        (level, spread), _ = _strangers(to_locals, min(max(rank, _NEAREST), _FARTHEST_RANK))
        spread = np.maximum(lent.spread, spread * (1 + _NEW_STRETCH))
        return Background(np.minimum(lent.level, level), spread)
    if to_locals.shape[1] > 1:
        level = np.sort(to_locals, axis=1)[:, 1] - _USUAL_TO_NEAREST * lent.spread
        return Background(np.minimum(lent.level, level), lent.spread)
    return lent


def likeness(distances: Floats, rows: Background, columns: Background) -> Floats:
    """By how many spreads each pair is nearer than the two pages' nearest strangers are.

    >>> one, other = (Background(np.array([level]), np.ones(1)) for level in (5.0, 7.0))
    >>> likeness(np.array([[2.0]]), one, other)
    array([[4.]])
    """
    gaps = rows.level[:, None] + columns.level - 2 * distances
    return np.asarray(gaps / (rows.spread[:, None] + columns.spread))


def _strangers(to_cohort: Floats, rank: int = _NEAREST) -> tuple[Background, Flags]:
    """And which of the cohort set the level. The very nearest is out: it may be the page's hand."""
    strangers, count = np.sort(to_cohort, axis=1)[:, 1:], to_cohort.shape[1] // _NEAR_SHARE
    nearest, near = strangers[:, rank - _NEAREST : rank], strangers[:, :count]
    # By the fourth moment, so that a few of the page's own kind are not lost among the others.
    squares = np.square(near - near.mean(axis=1, keepdims=True))
    variance = np.sqrt(np.square(squares).mean(axis=1)) / 2
    # A few values give a poor variance. A normal curve's outer quarter has a quarter of its own.
    trust = count / (count + _PRIOR_HANDS)
    variance = trust * variance + (1 - trust) * strangers.var(axis=1) / 4
    found = Background(nearest.mean(axis=1), np.maximum(np.sqrt(variance), _LEAST_SPREAD))
    return found, (nearest[:, :1] <= to_cohort) & (to_cohort <= nearest[:, -1:])
