"""An average-linkage tree, and ways to choose its branches."""

import numpy as np

from writerid_core.arrays import Flags, Floats, Ints


class Tree:
    """The pages are nodes 0 to n − 1, and each merger is the next node. The root is its own parent.

    >>> tree = Tree(np.array([[0, 1, 4], [1, 0, 6], [4, 6, 0]]))
    >>> tree.heights.tolist(), tree.cut(tree.heights < 2).tolist()
    ([0.0, 0.0, 0.0, 1.0, 5.0], [3, 3, 2])
    """

    def __init__(self, distances: Floats) -> None:
        from scipy.cluster.hierarchy import linkage  # slow to import, and no query needs it
        from scipy.spatial.distance import squareform

        self.pages = count = len(distances)
        rows = linkage(squareform(distances, checks=False), "average")
        self.children = rows[:, :2].astype(np.int64)
        self.heights = np.concatenate([np.zeros(count), rows[:, 2]])
        self.sizes = np.concatenate([np.ones(count), rows[:, 3]])
        self.parents = np.full(2 * count - 1, 2 * count - 2)
        self.parents[self.children] = np.arange(count, 2 * count - 1)[:, None]

    def means(self, values: Floats) -> Floats:
        """For each node, the mean of its pages' values."""
        sums = values.tolist()
        for left, right in self.children.tolist():
            sums.append(sums[left] + sums[right])
        return np.asarray(sums / self.sizes)

    def outgrown(self, factor: float) -> Ints:
        """For each node, the first above it that is over ``factor`` times as large, or the root."""
        above, root = self.parents.copy(), len(self.parents) - 1
        while (small := (self.sizes[above] <= factor * self.sizes) & (above < root)).any():
            above[small] = self.parents[above[small]]
        return above

    def unbeaten(self, worth: Floats) -> Flags:
        """The nodes that are worth as much as any division of their pages into nodes."""
        most = worth[: self.pages].tolist()
        for node, (left, right) in enumerate(self.children.tolist(), self.pages):
            most.append(max(worth[node], most[left] + most[right]))
        return np.asarray(worth >= most)

    def cut(self, chosen: Flags) -> Ints:
        """For each page, the highest chosen node above it, or else its own."""
        tops = np.arange(len(chosen))
        for node in range(len(chosen) - 2, -1, -1):
            if chosen[top := tops[self.parents[node]]]:
                tops[node] = top
        return tops[: self.pages]
