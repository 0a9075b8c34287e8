"""Which strokes make two pages alike: the cosine, split into one term for each contour point."""

from collections.abc import Sequence

import numpy as np

from writerid_core.arrays import Floats, Ints
from writerid_core.features.strokes import LEVEL_WEIGHTS
from writerid_core.matching.cosine import quantise, unit_rows
from writerid_core.models.vlad import Vocabulary, aggregate, attribute, page_vector
from writerid_core.models.whitening import Whitening, whiten


def split_cosine(
    levels: Sequence[Floats], vocabularies: Sequence[Vocabulary], whitening: Whitening, other: Ints
) -> Floats:
    """A term for each point of `describe_strokes`; they add up to the cosine with ``other``.

    With its ridge systems held as they are, an encoding is linear in the residuals, so the cosine's
    gradient can be carried back through the whitening and the pooling to each of them. A cosine
    ignores length, so that only says how far each term lies from the mean, which is added last.
    """
    count = len(levels[0])
    vector = quantise(page_vector(levels, vocabularies, LEVEL_WEIGHTS))
    encoding = whiten(vector[None], whitening)[0]
    if not encoding.any():
        return np.zeros(count, np.float32)
    own, theirs = unit_rows(encoding), unit_rows(other.ravel())
    cosine = own @ theirs
    gradient = (theirs - cosine * own) * np.linalg.norm(vector) / np.linalg.norm(encoding)
    weights = np.einsum("i,ij->j", gradient * whitening.gains, whitening.axes)
    weights -= (gradient @ whitening.offsets) * unit_rows(vector)
    terms = np.zeros(count, np.float32)
    for level, part in enumerate(np.split(weights.astype(np.float32), len(levels))):
        descriptors, vocabulary = levels[level], vocabularies[level]
        part *= LEVEL_WEIGHTS[level] / max(
            np.linalg.norm(aggregate(descriptors, vocabulary)), 1e-30
        )
        shares = attribute(descriptors, vocabulary, part.reshape(vocabulary.centres.shape))
        owners = np.arange(count) * len(shares) // count
        terms += (shares / np.bincount(owners))[owners]
    return np.asarray(terms - terms.mean() + cosine / count)
