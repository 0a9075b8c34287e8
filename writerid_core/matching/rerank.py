"""Reranking: each page moves towards the pages that count it among their own nearest."""

import numpy as np

from writerid_core.arrays import Floats, Ints
from writerid_core.matching.cosine import quantise, unit_rows

NEIGHBOURS = 8
"""How many neighbours of each page `rerank` wants."""


def rerank(encodings: Ints, neighbours: Ints, distances: Floats) -> Ints:
    """New int8 encodings, to be compared by cosine like the old.

    Row ``i`` of ``neighbours`` holds the rows of ``encodings`` nearest to row ``i``, nearest first
    and without ``i`` itself; ``distances`` holds their cosine distances. There may be fewer than
    `NEIGHBOURS` columns, and a negative index is no neighbour.
    """
    neighbours, distances = neighbours[:, :NEIGHBOURS], distances[:, :NEIGHBOURS]
    mutual = (neighbours[neighbours] == np.arange(len(neighbours))[:, None, None]).any(axis=2)
    weights = np.where(mutual & (neighbours >= 0), np.maximum(1 - distances, 0), 0)
    moved = unit_rows(encodings)
    for rank in range(neighbours.shape[1]):
        moved += weights[:, rank, None] * unit_rows(encodings[neighbours[:, rank]])
    return quantise(moved)
