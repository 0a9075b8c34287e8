"""Identification and verification of documents by the words that they share (Tomai et al. 2004).

Distances come word by word, along the first axis, with NaN where a document lacks the word.
Documents and writers are integer codes from 0.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from writerid_core.arrays import Array, Flags, Floats, Ints

NEIGHBOURS = 6
MOST_PAIRS = 1500
"""Of each kind, in each half of the writers."""


@dataclass(frozen=True)
class Accuracies:
    """Fractions, or NaN where nothing could be scored."""

    each_word: Floats
    """Each word's discriminating power: the accuracy with that word alone."""
    order: Ints
    """The words, the most discriminating first."""
    accumulated: Floats
    """The accuracy with the first one, two, three... words of ``order``."""


@dataclass(frozen=True)
class Pairs:
    """Pairs of documents. No writer of a training pair has a part in any other pair."""

    first: Ints
    second: Ints
    same: Flags
    training: Flags


def identify(distances: Floats, query_writers: Ints, reference_writers: Ints) -> Accuracies:
    """Top-1 by the mean distance over shared words (eq. 1), from (words, queries, references).

    A query that shares no word with a document by its writer is left out, and a tie is a miss.
    For leave-one-out, put NaN on the diagonal.
    """
    same = query_writers[:, None] == reference_writers

    def top1(words: Ints) -> float:
        sums, counts = np.zeros((2, *same.shape), np.float32)
        for word in words:
            sums += np.nan_to_num(distances[word])
            counts += ~np.isnan(distances[word])
        means = _ratio(sums, counts)
        mate, impostor = (
            np.min(means, axis=1, where=kind & (counts > 0), initial=np.inf)
            for kind in (same, ~same)
        )
        return _share((mate < impostor)[mate < np.inf])

    return _accumulate(top1, len(distances))


def balanced_pairs(writers: Ints, seed: int = 0) -> Pairs:
    """Split the writers in two, and draw from each half as many same-writer pairs as others."""
    random = np.random.default_rng(seed)
    drawn = []
    for half, chosen in enumerate(np.array_split(random.permutation(np.unique(writers)), 2)):
        documents = np.flatnonzero(np.isin(writers, chosen))
        documents = documents[np.argsort(writers[documents])]
        # After each document come the rest of its writer's, and from ``ends`` on all the others.
        ends = np.searchsorted(writers[documents], writers[documents], side="right")
        nexts = np.arange(len(documents)) + 1
        spans = [(nexts, ends - nexts), (ends, len(documents) - ends)]
        count = min(MOST_PAIRS, *(int(sizes.sum()) for _, sizes in spans))
        if 2 * count < NEIGHBOURS:
            raise ValueError("verification needs more writers with two documents or more")
        for starts, sizes in spans:
            picks, totals = random.choice(sizes.sum(), count, replace=False), np.cumsum(sizes)
            first = np.searchsorted(totals, picks, side="right")
            second = starts[first] + picks - (totals - sizes)[first]
            drawn.append(np.c_[documents[first], documents[second], np.full(count, half)])
    # Shuffled, so that ties between neighbours favour neither kind.
    first, second, halves = random.permutation(np.concatenate(drawn)).T
    return Pairs(first, second, writers[first] == writers[second], halves == 0)


def verify(distances: Floats, pairs: Pairs, *, as_vectors: bool = True) -> Accuracies:
    """The share of test pairs that `judge` gets right from the training pairs.

    ``distances`` is (words, pairs). A pair that shares no word is left out.
    """

    def accuracy(words: Ints) -> float:
        usable = ~np.isnan(distances[words]).all(axis=0)
        vectors, same, training = (
            distances[words].T[usable],
            pairs.same[usable],
            pairs.training[usable],
        )
        if training.sum() < NEIGHBOURS:
            return np.nan
        verdicts = judge(vectors[training], same[training], vectors[~training], as_vectors)
        return _share(verdicts == same[~training])

    return _accumulate(accuracy, len(distances))


def judge(known: Floats, same: Flags, asked: Floats, as_vectors: bool = True) -> Flags:
    """Whether each asked pair is by one writer, by the vote of its 6 nearest known pairs.

    A pair is a row of word distances or, without ``as_vectors``, that row's length: the document
    distance. Both use `weighted_minkowski`, with the known pairs' deviations. The nearest neighbour
    settles a split vote.
    """
    deviations = np.ma.masked_invalid(known).std(axis=0).filled(0)
    if not as_vectors:
        origin = np.zeros((1, known.shape[1]))
        known, asked = (weighted_minkowski(rows, origin, deviations) for rows in (known, asked))
        deviations = np.ones(1)
    apart = weighted_minkowski(asked, known, deviations)
    votes = same[np.argpartition(apart, range(NEIGHBOURS), axis=1)[:, :NEIGHBOURS]]
    return np.asarray(votes.sum(axis=1) + votes[:, 0] > NEIGHBOURS / 2)


def weighted_minkowski(first: Floats, second: Floats, deviations: Floats) -> Floats:
    """Between all rows, the root mean square difference in deviations, over the words in both.

    >>> weighted_minkowski(np.array([[2, np.nan, 21]]), np.zeros((1, 3)), np.array([2, 1, 3]))
    array([[5.]])
    """
    known_a, known_b = (1.0 - np.isnan(rows) for rows in (first, second))
    a, b = (np.nan_to_num(_ratio(rows.astype(np.float64), deviations)) for rows in (first, second))
    squares = np.hstack([a**2, known_a, -2 * a]) @ np.hstack([known_b, b**2, b]).T
    return np.asarray(np.sqrt(_ratio(np.maximum(squares, 0), known_a @ known_b.T)))


def _accumulate(accuracy: Callable[[Ints], float], words: int) -> Accuracies:
    each_word = np.array([accuracy(np.array([word])) for word in range(words)])
    order = np.argsort(-each_word, kind="stable")
    return Accuracies(each_word, order, np.array([accuracy(order[: n + 1]) for n in range(words)]))


def _ratio(above: Array, below: Array) -> Floats:
    return np.asarray(above / np.where(below > 0, below, np.nan))


def _share(right: Flags) -> float:
    return float(right.mean()) if len(right) else np.nan
