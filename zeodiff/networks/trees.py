"""Extra trees as plain tensors, so that a model file keeps them and drawing needs no scikit-learn.

The nodes of all trees lie end to end. A leaf has a negative feature.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

TREE_TENSORS = ("roots", "feature", "threshold", "children_of")


def grow_trees(
    features: Tensor, targets: Tensor, weights: Tensor | None = None, **settings: Any
) -> dict[str, Tensor]:
    """Each of TREE_TENSORS. `settings` are those of scikit-learn's `ExtraTreesRegressor`."""
    from sklearn.ensemble import ExtraTreesRegressor  # slow to import

    forest = ExtraTreesRegressor(**settings)
    forest.fit(features.numpy(), targets.numpy(), None if weights is None else weights.numpy())
    trees = [estimator.tree_ for estimator in forest.estimators_]
    arrays = (
        np.cumsum([0, *(tree.node_count for tree in trees[:-1])]),
        np.concatenate([tree.feature for tree in trees]),
        np.concatenate([tree.threshold for tree in trees]),
        np.concatenate([np.c_[tree.children_left, tree.children_right] for tree in trees]),
    )
    return dict(zip(TREE_TENSORS, map(torch.tensor, arrays), strict=True))


def reach_leaves(owner: nn.Module, features: Tensor, deepest: int) -> Tensor:
    """(rows, trees): the leaf that each row reaches in the trees among `owner`'s buffers.

    `deepest` bounds the walk, so that a cycle in a stranger's file cannot hang it.
    """
    roots, feature_of, threshold, children_of = map(owner.get_buffer, TREE_TENSORS)
    nodes = roots.repeat(len(features), 1)
    for _ in range(deepest):
        feature = feature_of[nodes].long()
        if (feature < 0).all():
            break
        right = features.gather(1, feature.clamp(min=0)) > threshold[nodes]
        nodes = torch.where(feature < 0, nodes, roots + children_of[nodes, right.long()])
    return nodes
