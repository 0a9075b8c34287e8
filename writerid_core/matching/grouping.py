"""Grouping pages by hand, from their distances, with no count or threshold given.

A hand is a branch of an average-linkage tree that stands clear of the rest. Hands of a few pages
stand clearest after whitening, but whitening cancels whatever many pages share. So large hands are
found first, and each then counts as one page while all are whitened.

A branch's gap and depth are logarithms of ratios of distances, so no constant here has a unit.
"""

import numpy as np

from writerid_core.arrays import Floats, Ints
from writerid_core.matching.members import members_of
from writerid_core.matching.tree import Tree

FEWEST_IN_LARGE_HAND = 5
_GROWTH = 1.3
"""A gap is measured to where the branch has grown by this factor, so stragglers do not hide it."""
_LEAST_GAP = 0.11
_FREE_DEPTH_PER_LOG_SIZE, _MOST_FREE_DEPTH = 0.045, 0.2
"""The depth that chance alone gives the pages of one hand."""
_BRANCH_COST = 1.0
"""Shared among a branch's pages: of so many small branches, some stand clear by chance."""
_SECOND_LOOK_LENIENCE = 1.5

_WEAK_AXIS_WEIGHT, _FEW_PAGES = 0.3, 100
"""A weak axis is mostly one page's noise. Few pages cannot spare any axis, though."""
_LARGEST_SPREAD = 0.05
"""Whitened cosines between hands spread less than this. Among few pages, true pairs add to it."""
_LEAST_SPREAD = 0.15
"""Over the root of the number of pages: few hands may happen to be evenly spaced."""
_LONER_GAP = 0.6
_USUAL_SIZE_BONUS, _USUAL_SIZE_ROUNDS = 0.4, 5
_PAGES_OF_A_KIND = 128
"""A mixed collection has another usual size in each of its parts."""
_TINY = 1e-6


def group_hands(distances: Floats) -> Ints:
    """A number for each page, the same for those of one hand.

    ``distances`` is symmetric with zeros on its diagonal, and is taken as squared lengths, as
    cosine and chi-square distances can be.
    """
    large = large_hands(distances)
    members = members_of(large)
    if len(members) < 3:
        return large
    between = distances
    for _ in range(2):
        between = np.array([between[rows].mean(axis=0) for rows in members]).T
    # Less its members' own spread, the mean distance to a hand is the distance to its centre.
    spreads = between.diagonal() / 2
    joined = _small_hands(between - spreads - spreads[:, None])
    # A large hand may take in stragglers, but has already been told from the other large hands.
    clash = np.bincount(joined, [len(rows) > 1 for rows in members])[joined] > 1
    joined = np.where(clash, -1 - np.arange(len(joined)), joined)
    return np.asarray(joined[np.unique(large, return_inverse=True)[1]])


def typical_pages(distances: Floats, groups: Ints) -> Ints:
    """For each page, the page of its group that is nearest to the others of that group."""
    typical = np.empty(len(distances), np.int64)
    for rows in members_of(groups):
        typical[rows] = rows[distances[np.ix_(rows, rows)].sum(axis=1).argmin()]
    return typical


def unlabelled_hands(distances: Floats, writers: Ints) -> Ints:
    """A typical page of each hand that has no page with a writer. Such pages have -1.

    A few hands in a rare script stand clear of the rest just as one large hand does. So a large
    group is grouped again by itself, unless it has exactly one writer.
    """
    groups = group_hands(distances)
    for rows in members_of(groups):
        if len(rows) >= FEWEST_IN_LARGE_HAND and len(set(writers[rows].tolist()) - {-1}) != 1:
            within = distances[np.ix_(rows, rows)]
            groups[rows] = groups.max() + 1 + typical_pages(within, group_hands(within))
    typical = typical_pages(distances, groups)
    return np.setdiff1d(typical, typical[writers >= 0])


def branches(distances: Floats) -> tuple[Tree, Floats, Floats]:
    """The tree of two pages or more, with each branch's gap to the other pages, and its depth.

    That is how much farther apart its own parts are than its pages from their nearest neighbours.
    """
    tree = Tree(distances)
    levels = np.log(np.maximum(tree.heights, _TINY))
    nearest = np.log(np.maximum(np.partition(distances, 1, axis=1)[:, 1], _TINY))
    return tree, levels[tree.outgrown(_GROWTH)] - levels, levels - tree.means(nearest)


def large_hands(distances: Floats, lenience: float = 1.0) -> Ints:
    """As `group_hands`, but every page is alone that is not in a hand of five pages or more.

    Such a hand's gap exceeds its depth. All the pages together have no gap, and are one hand only
    if they have next to no depth, or ``lenience`` times that.
    """
    if len(distances) < FEWEST_IN_LARGE_HAND:
        return np.arange(len(distances))
    tree, gaps, depths = branches(distances)
    free = np.minimum(_FREE_DEPTH_PER_LOG_SIZE * np.log(tree.sizes), _MOST_FREE_DEPTH)
    room = np.where(gaps < _LEAST_GAP, -np.inf, gaps + free - _BRANCH_COST / tree.sizes)
    room[-1] = lenience * free[-1]
    is_hand = depths < room
    # Faint hands hardly deepen a collection either, but most pages then lie in a clear branch.
    is_hand[-1] &= (tree.cut(gaps >= _LEAST_GAP) >= tree.pages).mean() < 0.5
    # A few strangers hardly deepen a large hand, but they form a clear branch beside it.
    few, many = sorted(tree.children[-1], key=lambda node: tree.sizes[node])
    if is_hand[-1] and tree.sizes[few] > 2 and gaps[few] > 2 * _LEAST_GAP:
        is_hand[-1], is_hand[many] = False, True
    hands = tree.cut(is_hand & (tree.sizes >= FEWEST_IN_LARGE_HAND))

    # Beside a hand that has most of the pages, all others look alike. They get a second look.
    rest = np.flatnonzero(hands != np.bincount(hands).argmax())
    if 1 < len(rest) < len(hands) / 2:
        again = 1 - _cosines(_products(distances[np.ix_(rest, rest)]))
        hands[rest] = hands.max() + 1 + large_hands(again, _SECOND_LOOK_LENIENCE)
    return hands


def _small_hands(distances: Floats) -> Ints:
    """The branches with the largest sum of their pages' gaps, in whitened likeness."""
    likeness = _standardised(_cosines(_whitened(_products(distances))))
    top = likeness.max()
    tree = Tree(top - likeness)
    levels = np.log1p(np.maximum(top - tree.heights, 1))
    gaps = levels - levels[tree.parents]
    gaps[: tree.pages] = _LONER_GAP
    # A doubtful branch is settled by how usual its size proves to be among the hands near it.
    classes = np.rint(2 * np.log2(tree.sizes)).astype(np.int64)
    bonus, count = np.zeros(len(gaps)), min(_PAGES_OF_A_KIND, tree.pages)
    near = np.argpartition(distances, count - 1, axis=1)[:, :count].copy()
    for _ in range(_USUAL_SIZE_ROUNDS):
        hands = tree.cut(tree.unbeaten(tree.sizes * (gaps + bonus)))
        theirs = np.where(hands[near] == hands[:, None], -1, classes[hands[near]])
        bonus[:] = 0
        for size in np.unique(classes[hands]):
            shares = tree.means((theirs == size).mean(axis=1))
            bonus += _USUAL_SIZE_BONUS * shares * (classes == size)
    return hands


def _products(distances: Floats) -> Floats:
    """Twice the dot products of the pages about their mean."""
    means = distances.mean(axis=0)
    return np.asarray(means + means[:, None] - distances - means.mean())


def _whitened(products: Floats) -> Floats:
    """The dot products after whitening, shrunk at the typical energy of an axis."""
    from scipy.linalg import eigh  # slow to import, and no query needs it

    energies, axes = eigh(products, driver="evd", overwrite_a=True)
    energies = np.maximum(energies, _TINY)
    # A few huge axes, as between two scripts, must not make all the others look like noise.
    energies /= np.minimum(energies, 20 * np.quantile(energies, 0.75)).mean()
    weak = max(_WEAK_AXIS_WEIGHT, min(_FEW_PAGES / len(axes), 1))
    axes *= np.sqrt(energies / (1 + energies) * (1 - (1 - weak) / (1 + energies**4)))
    return np.asarray(axes @ axes.T)


def _cosines(products: Floats) -> Floats:
    lengths = np.sqrt(np.maximum(products.diagonal(), _TINY**2))
    return np.asarray(np.clip(products / lengths / lengths[:, None], -1, 1))


def _standardised(cosines: Floats) -> Floats:
    """In standard deviations above the usual pair, allowing for pages that resemble many."""
    pairs = np.triu(np.ones(cosines.shape, bool), 1)

    def spread(values: Floats) -> float:
        return max(1.48 * float(np.median(np.abs(values[pairs]))), _TINY)

    above = cosines - np.median(cosines[pairs])
    widths = np.square(np.minimum(np.abs(above), 5 * spread(above))).mean(axis=1) ** 0.25 + _TINY
    above *= np.square(widths).mean() / (widths * widths[:, None])
    least = _LEAST_SPREAD / np.sqrt(len(above))
    return np.asarray(above / min(max(spread(above), least), _LARGEST_SPREAD))
