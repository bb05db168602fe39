"""Extra trees as plain arrays, so that they load without a pickle or scikit-learn."""

from dataclasses import dataclass

import numpy as np

LEAF = 255


@dataclass(frozen=True)
class Forest:
    """The trees' nodes, end to end and depth first, so that a left child follows its parent.

    `onward` is the step from a split to its right child. At a leaf, whose `column` is LEAF, it is
    the framework that the leaf votes for.
    """

    roots: np.ndarray
    column: np.ndarray
    threshold: np.ndarray
    onward: np.ndarray

    def votes(self, columns: np.ndarray, n_frameworks: int) -> np.ndarray:
        """The share of trees for each framework (gels × frameworks)."""
        n_gels, n_trees = len(columns), len(self.roots)
        flat, threshold = columns.ravel(), self.threshold.astype(np.float32)
        gel, node = np.tile(np.arange(n_gels), n_trees), np.repeat(self.roots.astype(int), n_gels)
        cells = []
        while len(node):
            column = self.column[node]
            if (is_leaf := column == LEAF).any():
                cells.append(gel[is_leaf] * n_frameworks + self.onward[node[is_leaf]])
                gel, node, column = gel[~is_leaf], node[~is_leaf], column[~is_leaf]
            goes_left = flat[gel * columns.shape[1] + column] <= threshold[node]
            node = node + np.where(goes_left, 1, self.onward[node])
        counts = np.bincount(np.concatenate(cells), minlength=n_gels * n_frameworks)
        return counts.reshape(n_gels, n_frameworks) / n_trees
