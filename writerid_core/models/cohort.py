"""Distances measured against a cohort of other hands (adaptive symmetric normalisation).

A plain hand is near to many, an odd one to few, and a page that a model was fitted on lies on
another scale than a new one. Against its own near strangers, each is on one scale.
"""

from typing import NamedTuple

import numpy as np

from writerid_core.arrays import Floats

_NEAR_SHARE = 4
_PRIOR_HANDS = 40
_LEAST_SPREAD = 1e-6
_NEW_SHIFT, _NEW_STRETCH = 1.5, 0.4


class Background(NamedTuple):
    """For each page, the mean and deviation of its distances to its near strangers."""

    level: Floats
    spread: Floats


def background(to_cohort: Floats, to_locals: Floats | None = None) -> Background:
    """From each page's distances to a cohort that has one page of each of four hands or more.

    The nearest is left out, since it may be the page's own hand. Locals are too few to be a cohort,
    but are more like the pages than it is: the level is no farther than the second nearest of them.

    >>> background(np.array([[0.0, 3.0, 5.0, 8.0, 8.0, 9.0, 9.0, 9.0]])).level
    array([4.])
    """
    strangers, count = np.sort(to_cohort, axis=1)[:, 1:], to_cohort.shape[1] // _NEAR_SHARE
    near = strangers[:, :count]
    level = near.mean(axis=1)
    # A few values give a poor variance. A normal curve's outer quarter has a quarter of its own.
    trust = count / (count + _PRIOR_HANDS)
    variance = trust * near.var(axis=1) + (1 - trust) * strangers.var(axis=1) / 4
    if to_locals is not None and to_locals.shape[1] > 1:
        level = np.minimum(level, np.sort(to_locals, axis=1)[:, 1])
    return Background(level, np.maximum(np.sqrt(variance), _LEAST_SPREAD))


def likeness(distances: Floats, rows: Background, columns: Background) -> Floats:
    """By how many deviations each pair is nearer than strangers are: the mean of its two views."""
    from_rows = (rows.level[:, None] - distances) / rows.spread[:, None]
    return np.asarray((from_rows + (columns.level - distances) / columns.spread) / 2)


def allowing_for_novelty(alike: Floats, novelty: Floats) -> Floats:
    """Likeness, less what two pages share merely by both lying outside a whitening's sample.

    A cohort from inside the sample cannot show it. ``novelty`` is, for such a pair, the share of
    the cohort that is inside, and otherwise 0.
    """
    return np.asarray((alike - _NEW_SHIFT * novelty) / (1 + _NEW_STRETCH * novelty))
