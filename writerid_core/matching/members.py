"""From each row's group to each group's rows."""

import numpy as np

from writerid_core.arrays import Ints


def members_of(groups: Ints) -> list[Ints]:
    """The rows of each group, in the order of the groups' numbers.

    >>> members_of(np.array([7, 2, 7]))
    [array([1]), array([0, 2])]
    """
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
