"""The paper's model: a DDPM with classifier-free guidance on a system's embedding."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from zeodiff.networks.diffusion import (
    Denoise,
    Diffusion,
    Guidance,
    StepCount,
    build_denoiser,
    check_guidance,
    guided,
)
from zeodiff.networks.encoders import build_encoder
from zeodiff.networks.examples import Condition, Examples, Layout
from zeodiff.networks.generators import BaseGenerator, masked_mean
from zeodiff.networks.layers import DropShare

_VALIDATION_STEPS = 12


class Generator(BaseGenerator):
    sampling_settings = ("w", "steps")
    codecs = ("ratios",)

    def __init__(
        self,
        layout: Layout,
        encoder: dict[str, Any],
        denoiser: dict[str, Any],
        w: Guidance,
        p_uncond: DropShare,
        steps: StepCount,
        timesteps: StepCount,
        schedule: str,
        predicts: str,
    ) -> None:
        super().__init__(layout)
        if predicts not in ("noise", "velocity"):
            raise ValueError(f"predicts is {predicts!r}; choose noise or velocity")
        self.w, self.p_uncond, self.steps, self.predicts = w, p_uncond, steps, predicts
        self.process = Diffusion(timesteps, schedule)
        self.encoder = build_encoder(layout, encoder)
        self.null_token = nn.Parameter(torch.zeros(1, self.encoder.width))
        self.denoiser = build_denoiser(
            columns=len(layout.columns), context=self.encoder.width, **denoiser
        )

    def check_settings(self) -> None:
        check_guidance(self.w, self.p_uncond)

    def prepare(self, examples: Examples) -> None:
        self.encoder.prepare(examples.condition)

    def loss(self, batch: Examples) -> Tensor:
        reported = ~batch.values.isnan()
        # An unreported value has no loss, and its input is a draw from its uniform marginal.
        clean = torch.where(reported, batch.values, 2 * torch.rand_like(batch.values) - 1)
        step = torch.randint(self.process.timesteps, (len(batch),), device=clean.device)
        signal, noise = self.process.levels(step)
        epsilon = torch.randn_like(clean)
        dropped = torch.rand_like(signal) < self.p_uncond
        context = torch.where(dropped, self.null_token, self.encoder(batch.condition))
        output = self.denoiser(
            signal * clean + noise * epsilon, step / self.process.timesteps, context
        )
        target = epsilon if self.predicts == "noise" else signal * epsilon - noise * clean
        return masked_mean((output - target) ** 2, reported)

    def _denoise(self, condition: Condition, n: int, w: float) -> Denoise:
        context = self.encoder(condition).repeat_interleave(n if len(condition) > 1 else 1, dim=0)

        def denoise(noisy: Tensor, step: int) -> Tensor:
            time = noisy.new_tensor([step / self.process.timesteps])
            output = self.denoiser(noisy, time, context)
            if w != 0:
                output = guided(output, self.denoiser(noisy, time, self.null_token), w)
            signal, noise = float(self.process.signal[step]), float(self.process.noise[step])
            if self.predicts == "noise":
                return ((noisy - noise * output) / signal).clamp(-1, 1)
            return (signal * noisy - noise * output).clamp(-1, 1)

        return denoise

    def _sample(
        self, condition: Condition, n: int, rngs: Sequence[torch.Generator], w: float, steps: int
    ) -> Tensor:
        shape = (len(condition) * n, len(self.layout.columns))
        draws = self.process.sample(self._denoise(condition, n, w), shape, steps, *rngs)
        return draws.unflatten(0, (-1, n))

    def draw(self, condition: Condition, n: int, rng: torch.Generator) -> Tensor:
        return self._sample(condition, n, [rng], self.w, self.steps)

    def draw_each(self, condition: Condition, n: int, rngs: Sequence[torch.Generator]) -> Tensor:
        if condition.device.type == "cpu":  # where one system's draws fit the cache
            return super().draw_each(condition, n, rngs)
        return self._sample(condition, n, rngs, self.w, self.steps)

    def draw_for_validation(self, condition: Condition, n: int, rng: torch.Generator) -> Tensor:
        return self._sample(condition, n, [rng], 0.0, _VALIDATION_STEPS)

    def trajectory(
        self, condition: Condition, n: int, rng: torch.Generator
    ) -> Iterator[tuple[int, Tensor]]:
        """What `draw` passes through, by diffusion step."""
        shape = (len(condition) * n, len(self.layout.columns))
        denoise = self._denoise(condition, n, self.w)
        for step, values in self.process.trajectory(denoise, shape, self.steps, rng):
            yield step, values.unflatten(0, (-1, n))
