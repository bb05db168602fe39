"""What the neural baselines have in common."""

from typing import Any

import torch
from torch import Tensor

from zeodiff.networks.encoders import build_encoder
from zeodiff.networks.examples import Condition, Examples, Layout
from zeodiff.networks.generators import BaseGenerator


class EncodedGenerator(BaseGenerator):
    """A generator that reads its condition through the `encoder` of the config, whichever it is."""

    def __init__(self, layout: Layout, encoder: dict[str, Any]) -> None:
        super().__init__(layout)
        self.encoder = build_encoder(layout, encoder)

    def prepare(self, examples: Examples) -> None:
        self.encoder.prepare(examples.condition)

    def contexts(self, condition: Condition, n: int) -> Tensor:
        """Each system's embedding, once for each draw: (systems, n, the encoder's width)."""
        return self.encoder(condition)[:, None].expand(-1, n, -1)


def normal(rng: torch.Generator, *shape: int) -> Tensor:
    return torch.randn(shape, generator=rng, device=rng.device)


def split_gaps(values: Tensor) -> tuple[Tensor, Tensor]:
    """The values with 0 in each gap, and a mask that is 1 where a value was reported."""
    return values.nan_to_num(0.0), (~values.isnan()).to(values.dtype)
