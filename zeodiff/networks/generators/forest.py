"""Training routes, weighted by the leaves of extra trees that they share with the query."""

from collections.abc import Sequence
from typing import Annotated, Any

import torch
from pydantic import Field, PositiveInt
from torch import Tensor

from zeodiff.networks.examples import Condition, Examples, Layout
from zeodiff.networks.resampling import Resampler, filled
from zeodiff.networks.trees import TREE_TENSORS, grow_trees, reach_leaves


class Generator(Resampler):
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
        for name in (*TREE_TENSORS, "leaves"):
            self.register_buffer(name, torch.empty(0))

    def learn_systems(self, systems: Condition, examples: Examples) -> None:
        # A system's routes never part, so its mean gives the same splits as they would.
        ranks = filled(examples.ranks, examples.system)
        sums = ranks.new_zeros(len(systems), ranks.shape[1]).index_add(0, self.system_of, ranks)
        trees = grow_trees(
            systems.joined_blocks(self.blocks),
            sums / self.system_of.bincount()[:, None],
            n_estimators=self.trees,
            min_samples_leaf=self.systems_a_leaf,
            max_features=self.feature_share,
            random_state=int(torch.randint(2**31, ())),
        )
        for name, tensor in trees.items():
            setattr(self, name, tensor)
        self.leaves = self._leaves(systems)

    def _leaves(self, condition: Condition) -> Tensor:
        return reach_leaves(self, condition.joined_blocks(self.blocks), len(self.system_of))

    def system_weights(self, condition: Condition) -> Tensor:
        shared = (self.leaves == leaves for leaves in self._leaves(condition))
        return torch.stack([(same / same.sum(dim=0)).sum(dim=1) for same in shared])
