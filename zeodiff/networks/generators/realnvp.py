"""A conditional normalising flow of affine couplings."""

from collections.abc import Sequence
from typing import Any

import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor, nn
from zuko.flows import RealNVP

from zeodiff.networks.encoded import EncodedGenerator, KindCondition, normal, split_gaps
from zeodiff.networks.examples import Condition, Examples, Layout


class Generator(EncodedGenerator):
    """A flow cannot leave a value out. So a gap holds noise, and the context says where it is."""

    codecs = ("ratios",)

    def __init__(
        self,
        layout: Layout,
        encoder: dict[str, Any],
        hidden: Sequence[PositiveInt],
        couplings: PositiveInt,
        dequantisation: NonNegativeFloat,
    ) -> None:
        super().__init__(layout, encoder)
        self.dequantisation = dequantisation
        columns = len(layout.columns)
        self.flow = RealNVP(
            columns,
            self.encoder.width + columns,
            transforms=couplings,
            hidden_features=tuple(hidden),
            activation=nn.SiLU,
        )

    def loss(self, batch: Examples) -> Tensor:
        values, reported = split_gaps(batch.values)
        # Most values tie with many others, and an unblurred tie has unbounded likelihood.
        blur = torch.where(reported > 0, self.dequantisation, 0.5)
        density = self.flow(torch.cat([self.encoder(batch.condition), 1 - reported], dim=1))
        return -density.log_prob(values + blur * torch.randn_like(values)).mean()

    def draw(self, condition: Condition, n: int, rng: torch.Generator) -> Tensor:
        noise = normal(rng, len(condition), n, len(self.layout.columns))
        gaps = torch.zeros_like(noise)
        if isinstance(condition, KindCondition):  # what its kind lacks was always a gap in training
            gaps += ~condition.present[:, None]
        context = torch.cat([self.contexts(condition, n), gaps], dim=2)
        return self.flow(context).transform.inv(noise)
