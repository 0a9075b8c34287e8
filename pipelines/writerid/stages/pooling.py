"""Several small images as one sample (Siddiqi 2009, sections 5.2 and 5.3)."""

import numpy as np

from writerid.methods.base import joined, taken
from writerid.stages.compare import Held
from writerid.stages.corpus import Corpus
from writerid_core.arrays import Ints
from writerid_core.matching.members import members_of


def pool_samples(corpus: Corpus, samples: Ints) -> tuple[Ints, Held]:
    """The place of each sample's first page, and its encoding, in the order of those places.

    ``samples`` has a number, or a row of numbers, for each page: the same for those of a sample.
    """
    _, firsts, sample_of = np.unique(samples, axis=0, return_index=True, return_inverse=True)
    encodings = corpus.vectors.read()
    pools = [corpus.method.pool(taken(encodings, rows)) for rows in members_of(firsts[sample_of])]
    return np.sort(firsts), Held(joined(pools))
