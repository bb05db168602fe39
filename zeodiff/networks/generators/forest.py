"""Training routes, weighted by the leaves of extra trees that they share with the query."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import Tensor

from zeodiff.networks.examples import Condition, Examples, Layout
from zeodiff.networks.resampling import Resampler, filled


class Generator(Resampler):
    """The nodes of all trees lie end to end. A leaf has a negative feature."""

    roots: Tensor
    feature: Tensor
    threshold: Tensor
    children_of: Tensor
    leaves: Tensor

    def __init__(
        self,
        layout: Layout,
        encoder: dict[str, Any],
        blocks: Sequence[str],
        trees: PositiveInt,
        systems_a_leaf: PositiveInt,
        feature_share: Annotated[float, Field(gt=0, le=1)],
    ) -> None:
        super().__init__(layout)
        self.blocks, self.trees = list(blocks), trees
        self.systems_a_leaf, self.feature_share = systems_a_leaf, float(feature_share)
        for name in ("roots", "feature", "threshold", "children_of", "leaves"):
            self.register_buffer(name, torch.empty(0))

    def _features(self, condition: Condition) -> Tensor:
        return torch.cat([condition.block(name) for name in self.blocks], dim=1)

    def learn_systems(self, systems: Condition, examples: Examples) -> None:
        from sklearn.ensemble import ExtraTreesRegressor  # drawing doesn't need it

        # A system's routes never part, so its mean gives the same splits as they would.
        ranks = filled(examples.ranks, examples.system)
        sums = ranks.new_zeros(len(systems), ranks.shape[1]).index_add(0, self.system_of, ranks)
        forest = ExtraTreesRegressor(
            self.trees,
            min_samples_leaf=self.systems_a_leaf,
            max_features=self.feature_share,
            random_state=int(torch.randint(2**31, ())),
        ).fit(self._features(systems).numpy(), (sums / self.system_of.bincount()[:, None]).numpy())
        trees = [estimator.tree_ for estimator in forest.estimators_]
        self.roots = torch.tensor(np.cumsum([0, *(tree.node_count for tree in trees[:-1])]))
        self.feature = torch.tensor(np.concatenate([tree.feature for tree in trees]))
        self.threshold = torch.tensor(np.concatenate([tree.threshold for tree in trees]))
        self.children_of = torch.tensor(
            np.concatenate([np.c_[tree.children_left, tree.children_right] for tree in trees])
        )
        self.leaves = self._leaves(systems)

    def _leaves(self, condition: Condition) -> Tensor:
        """The leaf that each system reaches in each tree."""
        features = self._features(condition)
        nodes = self.roots.expand(len(condition), -1)
        # Bounded, so that a cycle in a stranger's file cannot hang it.
        for _ in range(len(self.system_of)):
            feature = self.feature[nodes]
            if (feature < 0).all():
                break
            right = features.gather(1, feature.clamp(min=0)) > self.threshold[nodes]
            following = self.roots + self.children_of[nodes, right.long()]
            nodes = torch.where(feature < 0, nodes, following)
        return nodes

    def system_weights(self, condition: Condition) -> Tensor:
        shared = (self.leaves == leaves for leaves in self._leaves(condition))
        return torch.stack([(same / same.sum(dim=0)).sum(dim=1) for same in shared])
