"""A conditional GAN with the non-saturating loss, instance noise and an R1 penalty."""

from collections.abc import Sequence
from typing import Any

import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor
from torch.func import functional_call
from torch.nn.functional import softplus

from zeodiff.networks.encoded import EncodedGenerator, normal, split_gaps
from zeodiff.networks.examples import Condition, Examples, Layout
from zeodiff.networks.layers import mlp


class Generator(EncodedGenerator):
    """Both players move in one optimiser step: each term of the loss reaches only its own.

    The encoder learns with the critic.
    """

    codecs = ("ratios",)

    def __init__(
        self,
        layout: Layout,
        encoder: dict[str, Any],
        hidden: Sequence[PositiveInt],
        instance_noise: NonNegativeFloat,
        r1_weight: NonNegativeFloat,
    ) -> None:
        super().__init__(layout, encoder)
        self.instance_noise, self.r1_weight = instance_noise, r1_weight
        columns, context = len(layout.columns), self.encoder.width
        self.forger = mlp(columns + context, *hidden, columns)
        self.critic = mlp(2 * columns + context, *hidden, 1)

    def _forge(self, noise: Tensor, context: Tensor) -> Tensor:
        # Starting from noise as wide as the data, rather than from a point, holds off collapse.
        return noise / 2 + self.forger(torch.cat([noise, context], dim=-1))

    def loss(self, batch: Examples) -> Tensor:
        real, reported = split_gaps(batch.values)
        # One context for both, or the forger would get its variety from dropout, which draws lack.
        context = self.encoder(batch.condition)
        fake = self._forge(torch.randn_like(real), context.detach())
        # Without noise, the critic wins by spotting that published values are round numbers.
        real = (real + self.instance_noise * torch.randn_like(real)).requires_grad_()
        fake = fake + self.instance_noise * torch.randn_like(fake)

        def shown(values: Tensor, context: Tensor) -> Tensor:
            """A forgery gets its route's gaps, so that gaps give nothing away."""
            return torch.cat([values * reported, 1 - reported, context], dim=1)

        on_real = self.critic(shown(real, context))
        critic_loss = softplus(-on_real) + softplus(self.critic(shown(fake.detach(), context)))
        if self.r1_weight:
            (slope,) = torch.autograd.grad(on_real.sum(), real, create_graph=True)
            critic_loss = critic_loss + self.r1_weight / 2 * (slope**2).sum(dim=1, keepdim=True)
        frozen = {name: weight.detach() for name, weight in self.critic.named_parameters()}
        on_fake = functional_call(self.critic, frozen, shown(fake, context.detach()))
        return (critic_loss + softplus(-on_fake)).mean()

    def draw(self, condition: Condition, n: int, rng: torch.Generator) -> Tensor:
        noise = normal(rng, len(condition), n, len(self.layout.columns))
        return self._forge(noise, self.contexts(condition, n))
