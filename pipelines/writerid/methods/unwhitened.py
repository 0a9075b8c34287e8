"""The embedding with its whitening undone, in which the pages of a large hand are alike again."""

import numpy as np

from writerid.methods.base import Encodings, Measure, Model
from writerid_core.arrays import Floats
from writerid_core.matching.cosine import unit_rows


class Unwhitened(Measure):
    def __init__(self, model: Model) -> None:
        axes = model["whitening_axes"]
        lengths = np.sqrt(np.einsum("ij,ij->i", axes, axes, dtype=np.float32))
        # A strong axis is a unit vector, shortened. The others were left about as they were.
        self._weights = np.clip(lengths * model["whitening_gains"], 1e-3, 1)

    def prepare(self, encodings: Encodings) -> Floats:
        return unit_rows(np.asarray(encodings) / self._weights)

    def distances(self, queries: Floats, references: Floats) -> Floats:
        return 1 - queries @ references.T
