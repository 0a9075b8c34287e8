"""The embedding with its whitening undone, in which the many pages of one hand are alike again."""

import numpy as np

from writerid.methods.base import Encodings, Measure, Model
from writerid.methods.embedding import Cosine
from writerid_core.arrays import Floats, Ints
from writerid_core.matching.cosine import quantise


class _Stretched(Cosine):
    def __init__(self, factors: Floats) -> None:
        self._factors = factors

    def prepare(self, encodings: Encodings) -> Ints:
        return quantise(np.asarray(encodings) * self._factors)


def unwhitened(measure: Measure, model: Model, share: float = 1.0) -> Measure:
    """The measure with this share of the whitening undone. Other methods have none to undo."""
    if not isinstance(measure, Cosine):
        return measure
    axes = model["whitening_axes"]
    lengths = np.sqrt(np.einsum("ij,ij->i", axes, axes, dtype=np.float32))
    # A strong axis is a unit vector, shortened. The others were left about as they were.
    return _Stretched(np.clip(lengths * model["whitening_gains"], 1e-3, 1) ** -share)
