"""Script styles (Siddiqi 2009, section 5.1.5): k-means under chi-square, and a map of the pages."""

import numpy as np

from writerid_core.arrays import Floats, Ints
from writerid_core.blocks import LocalBlocks
from writerid_core.matching.distances import METRICS
from writerid_core.matching.members import members_of
from writerid_core.models.kmeans import kmeans, nearest_centres

_ROUNDS = 50


def chi_square_kmeans(histograms: Floats, k: int, seed: int) -> tuple[Ints, Ints]:
    """Each row's class, from 0 for the largest, and the row nearest to each class's mean.

    Euclidean k-means on square roots, which is nearly chi-square, gives the start. There are fewer
    than ``k`` classes if the rows do not fill them.
    """
    roots = np.sqrt(histograms, dtype=np.float32)
    classes = nearest_centres(roots, kmeans(LocalBlocks([roots]), k, seed))[0]
    for _ in range(_ROUNDS):
        means = np.array([histograms[rows].mean(axis=0) for rows in members_of(classes)])
        distances = METRICS["chi2"](histograms, means)
        before, classes = classes, distances.argmin(axis=1)
        if (before == classes).all():
            break
    members = sorted(members_of(classes), key=lambda rows: (-len(rows), rows[0]))
    typical = np.array([rows[distances[rows].min(axis=1).argmin()] for rows in members])
    for number, rows in enumerate(members):
        classes[rows] = number
    return classes, typical


def vote(classes: Ints) -> Ints:
    """The commonest class in each row of neighbours, nearest first; in a tie, the nearer one's.

    >>> vote(np.array([[2, 1, 1], [2, 0, 1]]))
    array([1, 2])
    """
    support = (classes[:, :, None] == classes[:, None, :]).sum(axis=2)
    return np.asarray(classes[np.arange(len(classes)), support.argmax(axis=1)])


def principal_plane(histograms: Floats) -> Floats:
    """Each row's place on the first two principal axes of the histograms' square roots."""
    roots = np.sqrt(histograms, dtype=np.float64)
    roots -= roots.mean(axis=0)
    axes = np.linalg.eigh(roots.T @ roots)[1][:, :-3:-1]
    # An axis has no direction of its own, and the plot should not flip between machines.
    return np.asarray(roots @ (axes * np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])))
