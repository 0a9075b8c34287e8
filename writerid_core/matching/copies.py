"""Recognising copies of one scan by their fingerprints (`writerid_core.ink.fingerprint`).

Two fingerprints match if, in either half, few bits differ and some band of 16 bits is the same.
The bands are what lets `copy_groups` sort the rows instead of comparing every pair.
"""

import numpy as np

from writerid_core.arrays import Array, Flags, Ints
from writerid_core.compiled import kernel
from writerid_core.ink.fingerprint import FINGERPRINT_BYTES

_HALVES = ((154, 16), (246, 48))
"""For each half: how many of its 1,024 bits may differ, and how many of its bands are tried."""
_HEAD = 4
"""The words of a half that are compared first. That is enough to refuse nearly every other page."""
_HEAD_LIMIT = 80
_WINDOW = 128
"""A row is compared with no more than this many others that share a band."""
_KNOWN = 8
"""Nor with any more, once this many have turned out to be of its own group."""


def copies_of(fingerprint: Array, fingerprints: Array) -> Flags:
    """Which rows of ``fingerprints`` are copies of the scan with this fingerprint."""
    query, words = _words(fingerprint)[0], _words(fingerprints)
    found = np.zeros(len(words), bool)
    for half, (limit, bands) in enumerate(_HALVES):
        if query[half].any():
            near = np.flatnonzero(_near(query[half], words, half, limit))
            same = words[near, half].view(np.uint16) == query[half].view(np.uint16)
            found[near] |= same[:, :bands].any(axis=1)
    return found


def copy_groups(fingerprints: Array) -> Ints:
    """For each row, the index of the first row of its group. A copy of a copy is in the group.

    >>> a, b = np.random.default_rng(0).integers(0, 256, (2, FINGERPRINT_BYTES), np.uint8)
    >>> copy_groups(np.array([a, b, a, 0 * a, 0 * a])).tolist()
    [0, 1, 0, 3, 4]
    """
    words = _words(fingerprints)
    parent = np.arange(len(words))
    for half, (limit, bands) in enumerate(_HALVES):
        rows = np.flatnonzero(words[:, half].any(axis=1))
        heads = words[rows, half, :_HEAD]
        for word in range(bands // 4):
            for band in words[rows, half, word].view(np.uint16).reshape(-1, 4).T.copy():
                order = np.argsort(band, kind="stable")
                sorted_heads = heads.take(order, axis=0)
                _join(band[order], sorted_heads, rows[order], words, half, limit, parent)
    return _flatten(parent)


def _words(fingerprints: Array) -> Array:
    """Fingerprints as 64-bit words, by row and half."""
    if fingerprints.size and fingerprints.shape[-1] != FINGERPRINT_BYTES:
        raise ValueError(
            f"a fingerprint has {FINGERPRINT_BYTES} bytes, not {fingerprints.shape[-1]}"
        )
    flat = np.ascontiguousarray(fingerprints, np.uint8).reshape(-1, 2, FINGERPRINT_BYTES // 2)
    return flat.view(np.uint64)


@kernel
def _ones(word: np.uint64) -> int:
    """The number of set bits, in the form that the compiler turns into one instruction."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return int(np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56)))


@kernel
def _is_near(query: Array, words: Array, row: int, half: int, limit: int) -> bool:
    differing = 0
    for word in range(_HEAD):
        differing += _ones(query[word] ^ words[row, half, word])
    if differing > _HEAD_LIMIT:
        return False
    for word in range(_HEAD, len(query)):
        differing += _ones(query[word] ^ words[row, half, word])
    return differing <= limit and words[row, half].any()


@kernel
def _near(query: Array, words: Array, half: int, limit: int) -> Flags:
    near = np.empty(len(words), np.bool_)
    for row in range(len(words)):
        near[row] = _is_near(query, words, row, half, limit)
    return near


@kernel
def _root(parent: Ints, row: int) -> int:
    while parent[row] != row:
        parent[row] = parent[parent[row]]
        row = parent[row]
    return row


@kernel
def _join(
    band: Array, heads: Array, rows: Ints, words: Array, half: int, limit: int, parent: Ints
) -> None:
    """Join the groups of near rows that share a band. The first three arrays are sorted by it."""
    first = 0
    for i in range(len(rows)):
        if band[i] != band[first]:
            first = i
        known = 0
        for j in range(i - 1, max(first, i - _WINDOW) - 1, -1):
            differing = 0
            for word in range(_HEAD):
                differing += _ones(heads[i, word] ^ heads[j, word])
            if differing > _HEAD_LIMIT:
                continue
            mine, theirs = _root(parent, rows[i]), _root(parent, rows[j])
            if mine == theirs:
                known += 1
                if known == _KNOWN:
                    break
            elif _is_near(words[rows[i], half], words, rows[j], half, limit):
                parent[max(mine, theirs)] = min(mine, theirs)


@kernel
def _flatten(parent: Ints) -> Ints:
    for row in range(len(parent)):
        parent[row] = parent[parent[row]]  # a parent always comes earlier
    return parent
