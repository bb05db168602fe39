"""A Bayesian neural network, by mean-field variational inference, with Gaussian output noise."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import linear, silu, softplus

from zeodiff.networks.encoded import EncodedGenerator, normal, split_gaps
from zeodiff.networks.examples import Condition, Examples, Layout

NoiseLike = Callable[[Tensor], Tensor]


class BayesianLinear(nn.Module):
    """Independent normal weights, under a normal prior of variance 1 / inputs."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.mean = nn.Linear(inputs, outputs)
        self.log_prior_variance = -math.log(inputs)
        self.log_variance = nn.Parameter(torch.full((outputs, inputs), self.log_prior_variance - 4))

    def forward(self, rows: Tensor, noise_like: NoiseLike) -> Tensor:
        """Drawing the outputs is the same as drawing new weights for every row, and far cheaper."""
        variance = linear(rows**2, self.log_variance.exp())
        return self.mean(rows) + (variance + 1e-12).sqrt() * noise_like(variance)

    def divergence(self) -> Tensor:
        log_ratio = self.log_variance - self.log_prior_variance
        shift = self.mean.weight**2 / math.exp(self.log_prior_variance)
        return (log_ratio.exp() + shift - log_ratio - 1).sum() / 2


class Generator(EncodedGenerator):
    """The layers after the encoder are Bayesian. `min_deviation` keeps ties from ruling the fit."""

    routes: Tensor
    codecs = ("ratios",)

    def __init__(
        self,
        layout: Layout,
        encoder: dict[str, Any],
        hidden: Sequence[PositiveInt],
        kl_weight: NonNegativeFloat,
        min_deviation: NonNegativeFloat,
    ) -> None:
        super().__init__(layout, encoder)
        self.kl_weight, self.min_deviation = kl_weight, min_deviation
        widths = (self.encoder.width, *hidden, 2 * len(layout.columns))
        self.layers: Any = nn.ModuleList(BayesianLinear(*pair) for pair in pairwise(widths))
        self.register_buffer("routes", torch.tensor(1))

    def prepare(self, examples: Examples) -> None:
        super().prepare(examples)
        self.routes.fill_(len(examples))

    def _mean_and_deviation(self, rows: Tensor, noise_like: NoiseLike) -> tuple[Tensor, Tensor]:
        for layer in self.layers[:-1]:
            rows = silu(layer(rows, noise_like))
        mean, spread = self.layers[-1](rows, noise_like).chunk(2, dim=-1)
        return mean, self.min_deviation + softplus(spread)

    def loss(self, batch: Examples) -> Tensor:
        values, reported = split_gaps(batch.values)
        mean, deviation = self._mean_and_deviation(self.encoder(batch.condition), torch.randn_like)
        surprise = (((values - mean) / deviation) ** 2 / 2 + deviation.log()) * reported
        divergence = sum(layer.divergence() for layer in self.layers)
        return surprise.sum() / len(batch) + self.kl_weight * divergence / self.routes

    def draw(self, condition: Condition, n: int, rng: torch.Generator) -> Tensor:
        def noise_like(rows: Tensor) -> Tensor:
            return normal(rng, *rows.shape)

        mean, deviation = self._mean_and_deviation(self.contexts(condition, n), noise_like)
        return mean + deviation * noise_like(mean)
