"""Ranks and error counts from tiles of a distance matrix that is never held whole.

First come the mates: each query's distances to the other pages of its writer. Then each tile
counts the impostors that come before each mate, and adds all of them to one histogram.
"""

from dataclasses import dataclass

import numpy as np

from writerid_core.arrays import Floats, Ints
from writerid_core.compiled import kernel

BINS = 2**14
"""The thresholds of the ROC curve, evenly spaced from the nearest mate to the farthest."""


@dataclass(frozen=True)
class Mates:
    """Query ``i``'s mates are at ``distances[starts[i]:starts[i + 1]]``, nearest first."""

    starts: Ints
    distances: Floats
    low: float
    step: float

    @classmethod
    def from_pairs(cls, queries: Ints, distances: Floats, count: int) -> "Mates":
        starts = np.concatenate([[0], np.cumsum(np.bincount(queries, minlength=count))])
        low, high = float(distances.min()), float(distances.max())
        step = max(high - low, 1e-6) / (BINS - 3)
        return cls(starts, distances[np.lexsort((distances, queries))], low - step, step)

    def span(self, queries: slice) -> slice:
        """Where the mates of these queries lie."""
        starts = self.starts[queries.start : queries.stop + 1]
        return slice(starts[0], starts[-1])

    def __getitem__(self, queries: slice) -> "Mates":
        starts = self.starts[queries.start : queries.stop + 1]
        return Mates(starts - starts[0], self.distances[self.span(queries)], self.low, self.step)

    @property
    def owners(self) -> Ints:
        """The query of each mate."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    @property
    def bins(self) -> Ints:
        """The histogram bin of each mate."""
        return _bins(self.distances, self.low, 1 / self.step)


def count_impostors(
    tile: Floats, mates: Mates, query_writers: Ints, reference_writers: Ints
) -> tuple[Ints, Ints]:
    """For each mate, the impostors between it and the mate before; and their histogram.

    An impostor as near as a mate counts as nearer: a tie never favours the right answer.
    """
    between, histogram = np.zeros(len(mates.distances), np.int64), np.zeros(BINS, np.int64)
    scale = 1 / mates.step
    writers = (query_writers, reference_writers)
    _count(tile, mates.starts, mates.distances, mates.low, scale, *writers, between, histogram)
    return between, histogram


def mate_ranks(mates: Mates, between: Ints) -> Ints:
    """Each mate's rank, from 1, in its query's list.

    >>> mates = Mates.from_pairs(np.array([0, 0]), np.float32([3, 1]), 1)
    >>> tile = np.float32([[1, 2, 3, 3, 4]])
    >>> between, _ = count_impostors(tile, mates, np.array([0]), np.array([0, 1, 0, 1, 1]))
    >>> mate_ranks(mates, between)
    array([1, 4])
    """
    running = np.concatenate([[0], np.cumsum(between + 1)])
    return np.asarray(running[1:] - running[mates.starts[mates.owners]])


@kernel
def _bins(distances: Floats, low: float, scale: float) -> Ints:
    bins = np.empty(len(distances), np.int32)
    for i in range(len(distances)):
        bins[i] = np.int32(min(max((distances[i] - low) * scale, 0.0), BINS - 1.0))
    return bins


@kernel
def _count(
    tile: Floats,
    starts: Ints,
    mates: Floats,
    low: float,
    scale: float,
    query_writers: Ints,
    reference_writers: Ints,
    between: Ints,
    histogram: Ints,
) -> None:
    for i in range(len(tile)):
        own = mates[starts[i] : starts[i + 1]]
        if not len(own):
            continue
        row, writer, farthest = tile[i], query_writers[i], own[-1]
        bins = _bins(row, low, scale)
        for j in range(len(row)):
            if reference_writers[j] != writer:
                histogram[bins[j]] += 1
                if row[j] <= farthest:
                    between[starts[i] + np.searchsorted(own, row[j])] += 1
