"""A point drawn evenly from the codec's cube: each parameter's marginal, and nothing else."""

from typing import Any

import torch
from torch import Tensor

from zeodiff.networks.examples import Condition, Layout
from zeodiff.networks.generators import BaseGenerator


class Generator(BaseGenerator):
    codecs = ("ratios",)

    def __init__(self, layout: Layout, encoder: dict[str, Any]) -> None:
        super().__init__(layout)

    def draw(self, condition: Condition, n: int, rng: torch.Generator) -> Tensor:
        shape = (len(condition), n, len(self.layout.columns))
        return 2 * torch.rand(shape, generator=rng, device=rng.device) - 1
