"""Whitening across pages: what many pages share counts for less than what sets a few apart."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from writerid_core.arrays import Floats, Ints
from writerid_core.matching.cosine import dot_products, quantise
from writerid_core.models.centring import fit_centring

DIMENSIONS = 1024

_SHRINKAGE = 0.2
_SHARED_ENERGY = 1.1
_CLEAN_AXES = 256
"""The strongest axes have their dimensions to themselves."""
_AXES_AT_ONCE, _COLUMNS_AT_ONCE = 256, 2048


class Whitening(NamedTuple):
    """The map ``gains * (axes @ unit vector) - offsets``, with ``axes`` as int8."""

    axes: Ints
    gains: Floats
    offsets: Floats


def fit_whitening(blocks: Sequence[Ints], seed: int, spare_hands: bool = True) -> Whitening:
    """Shrunk whitening of blocks of int8 rows, each taken at length 1, into `DIMENSIONS`.

    Axes are weighed by their energy, with the mean energy as 1. Strong axes are whitened. An axis
    that several pages share has more than 1, so one with less is mostly a single page's noise, and
    is turned down; that also puts the sample's own pages on the same scale as later ones.

    The principal axes hold all of the sample's pages but only a part of any other, and new pages
    would seem too much alike if the remainder were dropped. So a random projection of it is added
    to the weaker axes' dimensions. The larger the sample, the less that remainder weighs.
    """
    sample = _Sample(blocks)
    shares, mixes, energies = _principal_axes(sample.gram(), spare_hands)
    mean = np.concatenate([shares @ part for _, part in sample.parts()])
    pages, clean = mixes.shape[1], min(len(energies), _CLEAN_AXES)
    remainder_weight = min(1, _CLEAN_AXES / pages)
    # Once the pages outnumber the dimensions, their own remainders crowd the projection too.
    crowding = max(1, pages / DIMENSIONS)
    remainder_gain = np.float32(np.sqrt(remainder_weight / crowding / (DIMENSIONS - clean)))

    # Weak axes are to the sample's pages what the remainder is to others, and fade along with it.
    weak = min(0.3, 0.6 * remainder_weight)
    shared = weak + (1 - weak) / (1 + (_SHARED_ENERGY / energies) ** 4)
    weighed = np.zeros((DIMENSIONS, pages), np.float32)
    gains = np.sqrt(shared * (_SHRINKAGE + 1) / (_SHRINKAGE + energies))
    weighed[: len(mixes)] = mixes * gains[:, None]

    random, width = np.random.default_rng(seed), sample.width
    whitening = Whitening(
        np.empty((DIMENSIONS, width), np.int8), *np.empty((2, DIMENSIONS), np.float32)
    )
    # A few axes at a time: all of them as floats would be the fit's largest array.
    for start in range(0, DIMENSIONS, _AXES_AT_ONCE):
        rows, first = slice(start, start + _AXES_AT_ONCE), max(clean - start, 0)
        axes, mix = np.zeros((_AXES_AT_ONCE, width), np.float32), weighed[rows]
        if len(remainder := axes[first:]):
            random.standard_normal(out=remainder, dtype=np.float32)
            remainder *= remainder_gain
            along = sum(remainder[:, columns] @ part.T for columns, part in sample.parts())
            mix[first:] -= along @ mixes.T @ mixes
        for columns, part in sample.parts():
            axes[:, columns] += mix @ part
        for row, axis in enumerate(axes, start):
            whitening.axes[row], whitening.gains[row] = quantise(axis), np.abs(axis).max() / 127
        whitening.offsets[rows] = axes @ mean
    return whitening


class _Sample:
    """Unit vectors. They stay int8, and become floats a few columns at a time."""

    def __init__(self, blocks: Sequence[Ints]) -> None:
        self._blocks, self.width = blocks, blocks[0].shape[1]
        self._scales = 1 / np.maximum(np.concatenate([_lengths(each) for each in blocks]), 1)

    def parts(self) -> Iterator[tuple[slice, Floats]]:
        for start in range(0, self.width, _COLUMNS_AT_ONCE):
            columns = slice(start, start + _COLUMNS_AT_ONCE)
            part = np.concatenate([block[:, columns] for block in self._blocks])
            yield columns, part * self._scales[:, None]

    def gram(self) -> Floats:
        gram = np.zeros((len(self._scales), len(self._scales)), np.float32)
        for _, part in self.parts():
            gram += part @ part.T
        return gram


def _principal_axes(gram: Floats, spare_hands: bool) -> tuple[Floats, Floats, Floats]:
    """The mean and the strongest axes, each as a mix of the pages; and those axes' energies."""
    from scipy.linalg import eigh  # slow to import, and no query needs it

    centring = fit_centring(gram, spare_hands)
    gram[:] = centring.products(gram)
    weights = _page_weights(gram)[:, None]
    gram *= weights
    gram *= weights.T
    energies, mixes = eigh(gram.T, driver="evd", overwrite_a=True)
    # A few huge axes, as between two scripts, must not make all the others look like noise.
    typical = max(float(np.minimum(energies, 20 * np.quantile(energies, 0.75)).mean()), 1e-6)
    kept = np.flatnonzero(energies > 1e-3 * typical)[::-1][:DIMENSIONS]
    mixes = (weights * mixes[:, kept] / np.sqrt(energies[kept])).T
    return centring.shares, centring.uncentred(mixes), energies[kept] / typical


def _page_weights(gram: Floats) -> Floats:
    """Less for a page that the others explain badly, whose noise would pass for a shared axis.

    The diagonal of the inverse is one over what a ridge regression on the other pages leaves of
    each. A small sample explains no page well, so its pages stay nearly equal.
    """
    from scipy.linalg import inv

    ridge = 0.3 * max(float(gram.diagonal().mean()), 1e-6)
    ridged = gram / ridge
    ridged[np.diag_indices(len(gram))] += 1
    explained = inv(ridged.T, overwrite_a=True).diagonal()
    strength = min(1.5, len(gram) / DIMENSIONS)
    return np.asarray((explained / explained.mean()) ** strength, np.float32)


def whiten(vectors: Ints, whitening: Whitening) -> Floats:
    """Whitened rows. Each depends on its own vector alone, and a row of zeros stays so."""
    projected = dot_products(vectors, whitening.axes) * whitening.gains
    return np.asarray(projected - _lengths(vectors)[:, None] * whitening.offsets)


def _lengths(vectors: Ints) -> Floats:
    squared = np.einsum("ij,ij->i", vectors, vectors, dtype=np.int64)
    return np.asarray(np.sqrt(squared), np.float32)
