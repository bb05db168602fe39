"""Regression on a framework's average minimum distances and its OSDA: one recipe for a system."""

from collections.abc import Sequence
from typing import Any

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor

from zeodiff.networks.encoded import EncodedGenerator, split_gaps
from zeodiff.networks.examples import Condition, Examples, Layout
from zeodiff.networks.layers import mlp


class Generator(EncodedGenerator):
    """The loss is the distance to a route raised to `power`: 2 fits the mean, 1 the median."""

    codecs = ("ratios",)

    def __init__(
        self,
        layout: Layout,
        encoder: dict[str, Any],
        hidden: Sequence[PositiveInt],
        power: PositiveFloat,
    ) -> None:
        blocks = {"framework_blocks": ["amd"]} if "framework_blocks" in encoder else {}
        super().__init__(layout, encoder | blocks)
        self.power = power
        self.head = mlp(self.encoder.width, *hidden, len(layout.columns))

    def loss(self, batch: Examples) -> Tensor:
        values, reported = split_gaps(batch.values)
        errors = (self.head(self.encoder(batch.condition)) - values) * reported
        return (errors.norm(dim=1) ** self.power).mean()

    def draw(self, condition: Condition, n: int, rng: torch.Generator) -> Tensor:
        return self.head(self.encoder(condition))[:, None].expand(-1, n, -1)
