"""Pages about their mean, with a prolific hand counting for only a few.

Whitening cancels whatever many pages share. That is wanted for a script, a text or a scanner, but
it would also cancel a scribe with dozens of pages. So such hands are found first, without labels,
and each one's centre is drawn in. What its pages differ by still counts in full.
"""

from dataclasses import dataclass

import numpy as np

from writerid_core.arrays import Floats, Ints
from writerid_core.matching.grouping import branches
from writerid_core.matching.members import members_of

_PRIOR_PAGES = 2
"""The mean is shrunk as if by this many pages of zeros, or a lone page would be its own mean."""
_PAGES_OF_A_HAND = 3
"""In the mean."""
_ENERGY_OF_A_HAND = 2.5
"""In pages. Much less would pass for one page's noise."""
_FEWEST_PAGES = 10
"""Whitening does a smaller hand little harm."""
_LEAST_GAP = 0.06
_DEEPEST, _DEEPEST_WHOLE = 0.28, 0.15
"""A script stands as clear of the rest as a hand does, but has near pairs within it."""


@dataclass(frozen=True)
class Centring:
    """A linear map from pages to pages, so it applies to their vectors and products alike."""

    shares: Floats
    """Each page's weight in the mean."""
    hands: tuple[tuple[Ints, float], ...] = ()
    """The pages of each large hand, and the share of their centre that is taken from them."""

    def centred(self, rows: Floats) -> Floats:
        return self._drawn_in(rows - self.shares @ rows)

    def products(self, gram: Floats) -> Floats:
        """The dot products of the centred pages, from those of the pages."""
        return self.centred(self.centred(gram).T)

    def uncentred(self, mixes: Floats) -> Floats:
        """Rows of weights on the centred pages, as weights on the pages themselves."""
        mixes = self._drawn_in(mixes.T.copy()).T
        return np.asarray(mixes - np.outer(mixes.sum(axis=1), self.shares))

    def _drawn_in(self, rows: Floats) -> Floats:
        for pages, share in self.hands:
            rows[pages] -= share * rows[pages].mean(axis=0)
        return rows


def fit_centring(gram: Floats, spare_hands: bool = True) -> Centring:
    """From the dot products of the pages' unit vectors."""
    if not spare_hands or len(gram) < _FEWEST_PAGES:
        return _about_mean(np.ones(len(gram)))
    groups = _likely_hands(_cosine_distances(gram))
    weights = np.minimum(_PAGES_OF_A_HAND / np.bincount(groups)[groups], 1)
    plain = _about_mean(weights)
    products = plain.products(gram)
    most = _ENERGY_OF_A_HAND * np.average(products.diagonal(), weights=weights)
    hands = []
    for pages in members_of(groups):
        energy = len(pages) * products[np.ix_(pages, pages)].mean()
        if len(pages) > 1 and energy > most > 0:
            hands.append((pages, float(1 - np.sqrt(most / energy))))
    return Centring(plain.shares, tuple(hands))


def _likely_hands(distances: Floats) -> Ints:
    """More lenient than `cluster` is, since a false hand costs far less here than a missed one."""
    tree, gaps, depths = branches(distances)
    is_hand = (gaps >= _LEAST_GAP) & (depths < _DEEPEST) & (tree.sizes >= _FEWEST_PAGES)
    is_hand[-1] = depths[-1] < _DEEPEST_WHOLE
    return tree.cut(is_hand)


def _about_mean(weights: Floats) -> Centring:
    return Centring((weights / (weights.sum() + _PRIOR_PAGES)).astype(np.float32))


def _cosine_distances(gram: Floats) -> Floats:
    products = _about_mean(np.ones(len(gram))).products(gram)
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-12))
    products /= lengths
    products /= lengths[:, None]
    distances = np.maximum(1 - products, 0, out=products)
    np.fill_diagonal(distances, 0)
    return distances
