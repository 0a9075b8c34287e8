"""Whitening across pages: what many pages share counts for less than what sets a few apart."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from writerid_core.arrays import Floats, Ints
from writerid_core.matching.cosine import dot_products, quantise

DIMENSIONS = 1024

_PRIOR_PAGES = 2
"""The mean is shrunk as if by this many pages of zeros, or a lone page would be its own mean."""
_SHRINKAGE = 0.2
_SHARED_ENERGY = 1.1
_CLEAN_AXES = 256
"""The strongest axes have their dimensions to themselves."""
_COLUMNS_AT_ONCE = 4096


class Whitening(NamedTuple):
    """The map ``gains * (axes @ unit vector) - offsets``, with ``axes`` as int8."""

    axes: Ints
    gains: Floats
    offsets: Floats


def fit_whitening(vectors: Ints, seed: int) -> Whitening:
    """Shrunk whitening of int8 rows, each taken at length 1, into `DIMENSIONS` dimensions.

    Axes are weighed by their energy, with the mean energy as 1. Strong axes are whitened. An axis
    that several pages share has more than 1, so one with less is mostly a single page's noise, and
    is turned down; that also puts the sample's own pages on the same scale as later ones.

    The principal axes hold all of the sample's pages but only a part of any other, and new pages
    would seem too much alike if the remainder were dropped. So a random projection of it is added
    to the weaker axes' dimensions. The larger the sample, the less that remainder weighs.
    """
    mean, energies, principal = _principal_axes(vectors)

    exact = np.zeros((DIMENSIONS, vectors.shape[1]), np.float32)
    remainder = exact[min(len(energies), _CLEAN_AXES) :]
    np.random.default_rng(seed).standard_normal(out=remainder, dtype=np.float32)
    remainder -= (remainder @ principal.T) @ principal
    remainder_weight = min(1, _CLEAN_AXES / len(vectors))
    # Once the pages outnumber the dimensions, their own remainders crowd the projection too.
    crowding = max(1, len(vectors) / DIMENSIONS)
    remainder *= np.sqrt(remainder_weight / crowding / len(remainder))

    # Weak axes are to the sample's pages what the remainder is to others, and fade along with it.
    weak = min(0.3, 0.6 * remainder_weight)
    shared = weak + (1 - weak) / (1 + (_SHARED_ENERGY / energies) ** 4)
    principal *= np.sqrt(shared * (_SHRINKAGE + 1) / (_SHRINKAGE + energies))[:, None]
    exact[: len(principal)] += principal
    return Whitening(quantise(exact), np.abs(exact).max(axis=1) / 127, exact @ mean)


def _principal_axes(vectors: Ints) -> tuple[Floats, Floats, Floats]:
    """The mean, then the strongest axes: their relative energies, and their unit vectors."""
    from scipy.linalg import eigh  # slow to import, and no query needs it

    scales = 1 / np.maximum(_lengths(vectors), 1)
    mean = np.einsum("i,ij->j", scales, vectors) / np.float32(len(vectors) + _PRIOR_PAGES)

    def centred() -> Iterator[Floats]:
        """A few columns at a time: all of them as floats would be the fit's largest array."""
        for start in range(0, len(mean), _COLUMNS_AT_ONCE):
            columns = slice(start, start + _COLUMNS_AT_ONCE)
            yield vectors[:, columns] * scales[:, None] - mean[columns]

    gram = np.asarray(sum(part @ part.T for part in centred()))
    weights = _page_weights(gram)[:, None]
    energies, mixes = eigh(gram * weights * weights.T, driver="evd")
    # A few huge axes, as between two scripts, must not make all the others look like noise.
    typical = max(float(np.minimum(energies, 20 * np.quantile(energies, 0.75)).mean()), 1e-6)
    kept = np.flatnonzero(energies > 1e-3 * typical)[::-1][:DIMENSIONS]
    mixes = (weights * mixes[:, kept] / np.sqrt(energies[kept])).T
    return mean, energies[kept] / typical, np.hstack([mixes @ part for part in centred()])


def _page_weights(gram: Floats) -> Floats:
    """Less for a page that the others explain badly, whose noise would pass for a shared axis.

    The diagonal of the inverse is one over what a ridge regression on the other pages leaves of
    each. A small sample explains no page well, so its pages stay nearly equal.
    """
    from scipy.linalg import inv

    ridge = 0.3 * max(float(gram.diagonal().mean()), 1e-6)
    explained = inv(gram / ridge + np.eye(len(gram), dtype=np.float32)).diagonal()
    strength = min(1.5, len(gram) / DIMENSIONS)
    return np.asarray((explained / explained.mean()) ** strength, np.float32)


def whiten(vectors: Ints, whitening: Whitening) -> Floats:
    """Whitened rows. Each depends on its own vector alone, and a row of zeros stays so."""
    projected = dot_products(vectors, whitening.axes) * whitening.gains
    return np.asarray(projected - _lengths(vectors)[:, None] * whitening.offsets)


def _lengths(vectors: Ints) -> Floats:
    squared = np.einsum("ij,ij->i", vectors, vectors, dtype=np.int64)
    return np.asarray(np.sqrt(squared), np.float32)
