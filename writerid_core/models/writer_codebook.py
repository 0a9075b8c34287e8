"""A page as the frequent classes of its own fragments, and two ways to compare pages (3.4-3.6)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from writerid_core.arrays import Floats, Ints
from writerid_core.compiled import vector_kernel

AXES = 16
"""Fragments are compared on this many principal axes. The kernel is unrolled for it."""
COVER = 0.9
COUNT_TOLERANCE = 0.5
"""η of eq. 3.13."""
ADDED_VARIANCE = 0.02
"""Added along every axis of a class's covariance, which would be singular for a small class."""
_BLOCK = 256
"""Fragments that meet every class while they are in the fastest cache."""
_ROWS, _COLUMNS = np.triu_indices(AXES)


def principal_axes(count: int, sums: Floats, products: Floats) -> tuple[Floats, Floats]:
    """The mean and the first `AXES` axes (columns) of rows with these sums and sums of products."""
    mean = sums / max(count, 1)
    axes = np.linalg.eigh(products / max(count, 1) - np.outer(mean, mean))[1][:, ::-1][:, :AXES]
    return mean.astype(np.float32), np.ascontiguousarray(axes, np.float32)


def frequent_classes(clusters: Ints, areas: Floats) -> Ints:
    """Renumber clusters from the largest until they cover 90% of the ink; the rest become −1.

    >>> frequent_classes(np.array([0, 1, 1, 2, 2, 2]), np.array([1, 4, 4, 4, 4, 4])).tolist()
    [-1, 1, 1, 0, 0, 0]
    """
    order = np.argsort(-np.bincount(clusters), kind="stable")
    covered = np.cumsum(np.bincount(clusters, areas)[order])
    ranks = np.argsort(order)[clusters]
    return np.where(ranks <= np.searchsorted(covered, COVER * areas.sum()), ranks, -1)


@dataclass(frozen=True)
class Codebook:
    """One page's fragments and classes."""

    fragments: Floats
    """(AXES, fragments), float32."""
    classes: Ints
    """Each fragment's class, or −1."""

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.classes[self.classes >= 0])

    @cached_property
    def priors(self) -> Floats:
        return self.sizes / max(self.sizes.sum(), 1)

    @cached_property
    def means(self) -> Floats:
        return self._class_means(self.fragments.T).astype(np.float32)

    @cached_property
    def mean_terms(self) -> Floats:
        """The class means as products of two coordinates, coordinates, and 1."""
        products = self.means[:, _ROWS] * self.means[:, _COLUMNS]
        return np.column_stack([products, self.means, np.ones(len(products), np.float32)])

    @cached_property
    def discriminants(self) -> Floats:
        """Each class's coefficients of `mean_terms` in minus eq. 3.22, shifted to be 0 at least."""
        offsets = self.fragments.T - self.means[self.classes]
        covariances = self._class_means(offsets[:, :, None] * offsets[:, None, :])
        covariances += ADDED_VARIANCE * np.eye(AXES)
        precisions = np.linalg.inv(covariances)
        quadratic = precisions[:, _ROWS, _COLUMNS] * np.where(_ROWS == _COLUMNS, 0.5, 1)
        linear = -np.einsum("cij,cj->ci", precisions, self.means)
        volumes = np.linalg.slogdet(covariances / ADDED_VARIANCE)[1]
        constant = (volumes - (linear * self.means).sum(axis=1)) / 2 - np.log(self.priors)
        return np.column_stack([quadratic, linear, constant]).astype(np.float32)

    def _class_means(self, values: Floats) -> Floats:
        sums = np.zeros((len(self.sizes) + 1, *values.shape[1:]))
        np.add.at(sums, self.classes, values.astype(np.float64))
        return np.asarray((sums[:-1].T / self.sizes).T)


def comparable(query: Codebook, reference: Codebook) -> bool:
    """Whether the numbers of classes are near enough for the pages to be compared (eq. 3.13)."""
    return abs(len(query.sizes) - len(reference.sizes)) < COUNT_TOLERANCE * len(query.sizes)


def chi_square_distance(query: Codebook, reference: Codebook) -> float:
    """Eq. 3.25: the query's fragments, counted in the reference's classes; 2 if not comparable."""
    if not comparable(query, reference):
        return 2.0
    return _chi_square(query.fragments, reference.means, reference.priors)


def bayesian_distance(query: Codebook, reference: Codebook) -> float:
    """Eq. 3.21 as a distance that rises from 0 towards 2; 2 if not comparable.

    The query's classes count by their probability, or its many small ones would drown the rest.
    """
    if not comparable(query, reference):
        return 2.0
    costs = (reference.discriminants @ query.mean_terms.T).min(axis=0)
    cost = max(float(costs @ query.priors), 0)
    return 2 * cost / (cost + AXES)


@vector_kernel
def _chi_square(fragments: Floats, means: Floats, priors: Floats) -> float:
    total = fragments.shape[1]
    starts = np.zeros(len(means), np.float32)
    for entry in range(len(means)):
        for axis in range(AXES):
            starts[entry] -= np.float32(0.5) * means[entry, axis] ** 2
    counts = np.zeros(len(means))
    block = np.zeros((AXES, _BLOCK), np.float32)
    best, nearest = np.empty(_BLOCK, np.float32), np.zeros(_BLOCK, np.int32)
    for first in range(0, total, _BLOCK):
        size = min(_BLOCK, total - first)
        for axis in range(AXES):
            source = fragments[axis, first:]
            for i in range(size):
                block[axis, i] = source[i]
        best[:] = -np.inf
        for entry in range(len(means)):
            for i in range(_BLOCK):
                closeness = starts[entry]
                for axis in range(AXES):
                    closeness += means[entry, axis] * block[axis, i]
                if closeness > best[i]:
                    best[i], nearest[i] = closeness, entry
        for entry in nearest[:size]:
            counts[entry] += 1
    return float(((counts / total - priors) ** 2 / (counts / total + priors)).sum())
