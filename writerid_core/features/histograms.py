"""From the ink of a page to f1 to f15."""

import numpy as np

from writerid_core.arrays import Array, Floats, Ints, Mask
from writerid_core.features import chain_codes as chain
from writerid_core.features.local import local_distributions
from writerid_core.features.polygon import segment_distributions
from writerid_core.ink.contours import trace_contours
from writerid_core.ink.polygons import approximate_polygons
from writerid_core.ink.windows import cut_windows
from writerid_core.models.kmeans import nearest_centres


def contour_histograms(mask: Mask, corners: Ints, size: int) -> Floats:
    """f1 to f14, end to end, given the page's windows. Each sums to 1, or to 0 if it is empty."""
    contours = trace_contours(mask)
    codes = chain.chain_codes(contours)
    numbers = chain.triplet_numbers(codes, contours.offsets)
    triplets = chain.chain_code_triplets(numbers)
    numbered = np.zeros(mask.shape, np.uint8)
    numbered[tuple(contours.points.T)] = numbers
    counts = [
        chain.directions(triplets),
        chain.turns(triplets),
        chain.turn_changes(triplets),
        chain.chain_code_pairs(triplets),
        triplets,
        chain.curvature_indices(codes, contours.offsets),
        *local_distributions(cut_windows(numbered, corners, size)),
        *segment_distributions(approximate_polygons(contours)),
    ]
    return np.concatenate([_shares(histogram) for histogram in counts])


def codebook_histogram(descriptors: Floats, codebook: Floats) -> Floats:
    """f15: the share of a page's fragments that is nearest to each entry (eq. 3.26)."""
    return _shares(np.bincount(nearest_centres(descriptors, codebook)[0], minlength=len(codebook)))


def _shares(counts: Array) -> Floats:
    return np.asarray(counts.ravel() / (counts.sum() or 1), np.float32)
