"""What every method declares: how to fit, how to encode, how to compare."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from writerid.errors import UsageError
from writerid.settings import Settings
from writerid_core.arrays import Array, Floats, Ints
from writerid_core.blocks import Blocks
from writerid_core.ink.page import Ink

Model = Mapping[str, Array]
"""Everything that a fit learnt, as named arrays."""

Encodings = Array | list[Array]
"""A matrix with a row for each page or, for a ragged method, an array for each page."""


def joined(parts: Sequence[Encodings]) -> Encodings:
    """Several batches of encodings as one."""
    if isinstance(parts[0], list):
        return [row for part in parts for row in part]
    return np.concatenate(parts)


def taken(encodings: Encodings, rows: Ints) -> Encodings:
    """Some rows of a batch."""
    return [encodings[row] for row in rows] if isinstance(encodings, list) else encodings[rows]


class Measure(ABC):
    """A distance between encoded pages. It must pickle small: it travels with every tile."""

    symmetric: bool = True

    def prepare(self, encodings: Encodings) -> Any:
        """Turn stored encodings into what `distances` takes. The result can be sliced by rows."""
        return encodings

    @abstractmethod
    def distances(self, queries: Any, references: Any) -> Floats:
        """A float32 matrix. A pair's value does not depend on which other rows come with it."""


@dataclass(frozen=True)
class Method(ABC):
    """A way to describe a hand."""

    settings: Settings

    name: ClassVar[str]
    version: ClassVar[int]
    """Raised whenever a released method's output changes, so that stores encode again."""
    depends_on: ClassVar[tuple[str, ...]] = ()
    """The settings that shape its model or its encodings."""
    sample_pages: ClassVar[int]
    """The most pages that it is fitted on."""

    @abstractmethod
    def fit(self, sample: Blocks[Sequence[Ink]]) -> tuple[Model, Blocks[Encodings]]:
        """Learn a model without labels, from one page or more, in blocks of up to 32.

        Fitting does most of the work of encoding, so it also returns the sample's encodings,
        equal to what `encode` gives. A page's ink is unpacked each time that it is read.
        """

    @abstractmethod
    def encode(self, inks: Sequence[Ink], model: Model) -> Encodings:
        """Describe each page. A page's encoding does not depend on the others in the batch."""

    @abstractmethod
    def measure(self, model: Model, features: str | None, metric: str | None) -> Measure:
        """The distance to compare with; `UsageError` for an option that does not apply."""

    def pool(self, encodings: Encodings) -> Encodings:
        """Several pages of one hand as a batch of one page."""
        raise UsageError(f"--method {self.name} cannot take several pages as one")

    def parts(self, model: Model) -> dict[str, slice]:
        """The named features within an encoding, if it has any."""
        return {}
