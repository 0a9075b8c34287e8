"""Whitening across pages: what many pages share counts for less than what sets a few apart."""

from typing import NamedTuple

import numpy as np

from writerid_core.arrays import Floats, Ints
from writerid_core.matching.cosine import dot_products, quantise, unit_rows

DIMENSIONS = 1024

_MOST_AXES = 896
_SHRINKAGE = 1.0
_PRIOR_PAGES = 2
_COLUMNS_AT_ONCE = 2048


class Whitening(NamedTuple):
    """The map ``gains * (axes @ unit vector) - offsets``, with ``axes`` as int8."""

    axes: Ints
    gains: Floats
    offsets: Floats


def fit_whitening(vectors: Ints, seed: int) -> Whitening:
    """Shrunk whitening of int8 rows, each taken at length 1, into `DIMENSIONS` dimensions."""
    rows = unit_rows(vectors)
    mean = rows.sum(axis=0) / np.float32(len(rows) + _PRIOR_PAGES)
    rows -= mean
    energies, mixes = np.linalg.eigh(rows @ rows.T)
    ridge = _SHRINKAGE * max(float(energies.mean()), 1e-6)
    kept = np.flatnonzero(energies > 1e-3 * ridge)[::-1][:_MOST_AXES]
    principal = (mixes[:, kept] / np.sqrt(energies[kept])).T @ rows
    spare = DIMENSIONS - len(kept)
    random = np.random.default_rng(seed).standard_normal((spare, rows.shape[1]), np.float32)
    random -= (random @ principal.T) @ principal
    principal /= np.sqrt(energies[kept] / ridge + 1)[:, None]
    exact = np.concatenate([principal, random / np.float32(np.sqrt(spare))])
    axes = quantise(exact)
    gains = np.abs(exact).max(axis=1) / 127
    return Whitening(axes, gains, gains * (axes @ mean))


def whiten(vectors: Ints, whitening: Whitening) -> Floats:
    """Whitened rows. Each depends on its own vector alone, and a row of zeros stays so."""
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.int64)).astype(np.float32)
    projected = dot_products(vectors, whitening.axes) * whitening.gains
    return np.asarray(projected - norms[:, None] * whitening.offsets)
