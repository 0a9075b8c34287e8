"""Recognising copies of one scan by their fingerprints."""

import numpy as np

from writerid_core.arrays import Array, Flags, Ints


def copies_of(fingerprint: Array, fingerprints: Array) -> Flags:
    """Which rows are copies of the scan with this fingerprint."""
    return np.asarray((fingerprints == fingerprint).all(axis=1))


def copy_groups(fingerprints: Array) -> Ints:
    """For each row, the index of the first row of its group of copies."""
    _, first, group = np.unique(fingerprints, axis=0, return_index=True, return_inverse=True)
    return first[group]
