"""A conditional variational autoencoder, with a standard normal prior."""

from collections.abc import Sequence
from typing import Any

import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor

from zeodiff.networks.encoded import EncodedGenerator, normal, split_gaps
from zeodiff.networks.examples import Condition, Examples, Layout
from zeodiff.networks.layers import mlp


class Generator(EncodedGenerator):
    codecs = ("ratios",)

    def __init__(
        self,
        layout: Layout,
        encoder: dict[str, Any],
        hidden: Sequence[PositiveInt],
        latent: PositiveInt,
        kl_weight: NonNegativeFloat,
    ) -> None:
        super().__init__(layout, encoder)
        self.latent, self.kl_weight = latent, kl_weight
        columns, context = len(layout.columns), self.encoder.width
        self.posterior = mlp(2 * columns + context, *hidden, 2 * latent)
        self.decoder = mlp(latent + context, *hidden, columns)

    def loss(self, batch: Examples) -> Tensor:
        values, reported = split_gaps(batch.values)
        context = self.encoder(batch.condition)
        posterior = self.posterior(torch.cat([values, 1 - reported, context], dim=1))
        mean, log_variance = posterior.chunk(2, dim=1)
        code = mean + (log_variance / 2).exp() * torch.randn_like(mean)
        error = (self.decoder(torch.cat([code, context], dim=1)) - values) ** 2 * reported
        divergence = (mean**2 + log_variance.exp() - log_variance - 1) / 2
        return (error.sum() + self.kl_weight * divergence.sum()) / len(batch)

    def draw(self, condition: Condition, n: int, rng: torch.Generator) -> Tensor:
        code = normal(rng, len(condition), n, self.latent)
        return self.decoder(torch.cat([code, self.contexts(condition, n)], dim=2))
