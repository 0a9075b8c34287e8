"""From the likeness of two pages to a likelihood ratio: one writer against two.

A pair's *score* is a logistic regression on its likeness and on how much writing it has. The
score is the ratio's log10 for as far as the calibration's own pairs bear that out.
"""

from typing import NamedTuple

import numpy as np

from writerid_core.arrays import Flags, Floats, Ints

EDGES = np.arange(-200, 401) / 20
"""Of the histograms of scores. The outer bins also hold what lies beyond them."""

_BANDS = (8_000.0, 20_000.0)
"""Pairs are tallied apart by their amount of writing: a line or less, a few lines, and more."""
_PARAGRAPH, _AMPLE = 30_000.0, 80_000.0
_FOLDS = 5
_MOST_DIFFERENT = 60_000
_PRIOR_VARIANCE = 4.0
_NEWTON_STEPS = 50
_TAIL = 6.0


class Pairs(NamedTuple):
    likeness: Floats
    amount: Floats
    """As `shared_amount` gives it."""
    writers: Ints
    """Two numbers from 0 for each pair."""
    whole: Flags
    """Neither page was cut down."""

    @property
    def same(self) -> Flags:
        return np.asarray(self.writers[:, 0] == self.writers[:, 1])

    def only(self, which: Flags | Ints) -> "Pairs":
        return Pairs._make(column[which] for column in self)


class Calibration(NamedTuple):
    weights: Floats
    amounts: Floats
    """The least and the most writing that it knows. Any other amount counts as the nearer one."""
    bounds: Floats
    tallies: Ints
    """Histograms of scores, by band of amount; in each, of different writers and then of one."""
    cllr: Floats
    """On held-out writers: for each band, NaN if it has no pairs; and last, for whole pages."""
    sizes: Ints
    """Writers; and pairs of whole pages by different writers, and by one."""

    def scores(self, likeness: Floats, amount: Floats) -> Floats:
        return _terms(likeness, np.clip(amount, *self.amounts)) @ self.weights

    def log10_lr(self, scores: Floats) -> Floats:
        return np.asarray(np.clip(scores, *self.bounds))

    def band(self, amount: float) -> int:
        """The band that has pairs, and is nearest to this amount."""
        known = np.flatnonzero(np.isfinite(self.cllr[:-1]))
        return int(known[np.abs(known - np.digitize(amount, _BANDS)).argmin()])

    def sensitivity(self, score: float, amount: float) -> float:
        """The share of same-writer pairs with about this much writing that reach this score."""
        return float(_reaching(self.tallies[self.band(amount)])[1, bin_of(score)])


def shared_amount(first: Floats | float, second: Floats | float) -> Floats:
    """The harmonic mean: a comparison is little better than its shorter side.

    >>> float(shared_amount(1.0, 3.0))
    1.5
    """
    return np.asarray(2 * first * second / (first + second))


def cllr(same: Floats, different: Floats) -> float:
    """The cost of these log10 ratios (Brümmer and du Preez): 0 if perfect, 1 if they say nothing.

    >>> cllr(np.zeros(1), np.zeros(3))
    1.0
    """
    costs = (np.logaddexp2(0, np.log2(10) * wrong).mean() for wrong in (-same, different))
    return float(sum(costs) / 2)


def bin_of(scores: Floats | float) -> Ints:
    places = np.floor((scores - EDGES[0]) / (EDGES[1] - EDGES[0]))
    return np.asarray(np.clip(places, 0, len(EDGES) - 2), np.int64)


def fit_calibration(pairs: Pairs) -> Calibration:
    """The mean of five regressions, each tested on the fifth of the writers that it never saw.

    Ten writers at least must have a same-writer pair of whole pages.
    """
    same = pairs.same
    amounts = np.minimum([pairs.amount[same].min(), pairs.amount[same].max()], _AMPLE)
    pairs = pairs._replace(amount=np.clip(pairs.amount, *amounts))
    present = np.bincount(pairs.writers.ravel()) > 0
    mated = np.bincount(pairs.writers[same, 0], minlength=len(present)) > 0
    folds = (np.where(mated, mated.cumsum(), (~mated).cumsum()) % _FOLDS).astype(np.int8)
    first, second = folds[pairs.writers].T

    weights, held_out = [], np.full(len(same), np.nan)
    for fold in range(_FOLDS):
        seen = (first != fold) & (second != fold)
        weights.append(_regress(pairs, seen & same, seen & ~same, int(mated.sum())))
        unseen = (first == fold) & (second == fold)
        held_out[unseen] = _terms(pairs.likeness[unseen], pairs.amount[unseen]) @ weights[-1]

    mean, bands = np.mean(weights, axis=0), np.digitize(pairs.amount, _BANDS)
    shape = (len(_BANDS) + 1, 2, len(EDGES) - 1)
    cells = (bands, same, bin_of(_terms(pairs.likeness, pairs.amount) @ mean))
    tallies = np.bincount(np.ravel_multi_index(cells, shape), minlength=np.prod(shape))
    tallies = tallies.reshape(shape)
    writers = int(present.sum())
    bounds = _bounds(tallies.sum(axis=0), int(mated.sum()), writers * (writers - 1) // 2)

    def cost(chosen: Flags) -> float:
        sides = [held_out[chosen & side & ~np.isnan(held_out)] for side in (same, ~same)]
        return cllr(*(side.clip(*bounds) for side in sides)) if all(map(len, sides)) else np.nan

    costs = [*(cost(bands == band) for band in range(shape[0])), cost(pairs.whole)]
    sizes = np.array([writers, *np.bincount(same[pairs.whole])])
    return Calibration(mean, amounts, bounds, tallies, np.array(costs), sizes)


def _terms(likeness: Floats, amount: Floats) -> Floats:
    # Strangers have a long tail, so each further deviation is worth less than the last.
    strength, length = _TAIL * np.arcsinh(likeness / _TAIL), np.log(amount / _PARAGRAPH)
    return np.stack([np.ones_like(strength), strength, length, strength * length], axis=-1)


def _regress(pairs: Pairs, same: Flags, different: Flags, writers: int) -> Floats:
    """Logistic regression with both kinds of pair weighed alike, in powers of ten.

    The prior keeps the slope finite where a few writers happen to part perfectly.
    """
    mates, strangers = np.flatnonzero(same), np.flatnonzero(different)
    if len(strangers) > _MOST_DIFFERENT:
        strangers = strangers[np.random.default_rng(0).integers(0, len(strangers), _MOST_DIFFERENT)]
    chosen = pairs.only(np.concatenate([mates, strangers]))
    terms, target = _terms(chosen.likeness, chosen.amount).astype(np.float64), chosen.same
    share = writers / np.where(target, len(mates), len(strangers))
    weights, prior = np.zeros(terms.shape[1]), np.eye(terms.shape[1]) / _PRIOR_VARIANCE
    for _ in range(_NEWTON_STEPS):
        belief = (1 + np.tanh(terms @ weights / 2)) / 2
        curvature = (terms.T * (share * belief * (1 - belief))) @ terms + prior
        step = np.linalg.solve(curvature, terms.T @ (share * (belief - target)) + prior @ weights)
        weights -= step
        if np.abs(step).max() < 1e-6:
            break
    return np.asarray(weights / np.log(10))


def _reaching(tallies: Ints) -> Floats:
    return np.asarray(tallies[:, ::-1].cumsum(axis=1)[:, ::-1] / tallies.sum(axis=1)[:, None])


def _bounds(tallies: Ints, same_trials: int, different_trials: int) -> Floats:
    """The empirical lower and upper bound (after Vergeer et al.).

    Beyond them, acting on a ratio would cost more than ignoring it, if just one more trial had
    misled. The pages of one writer, or of one pair of writers, are one trial.
    """
    false_alarms, hits = _reaching(tallies)
    at, ratios = EDGES[:-1], 10 ** EDGES[:-1]
    too_high = ratios * (false_alarms + 1 / different_trials) > hits
    too_low = 1 - hits + 1 / same_trials > ratios * (1 - false_alarms)
    step = EDGES[1] - EDGES[0]
    lower, upper = at[too_low & (at < 0)].max() + step, at[too_high & (at > 0)].min() - step
    return np.array([lower, upper]).round(2)
