"""Gaussian diffusion: the forward process, classifier-free guidance and two samplers."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from zeodiff.errors import InputError

# From noisy values and their step, an estimate of the clean values.
Denoise = Callable[[Tensor, int], Tensor]
Guidance = Annotated[float, Field(ge=-1, allow_inf_nan=False)]  # -1 is the unconditional model
StepCount = Annotated[int, Field(ge=2)]  # a step has to lead from one level of noise to another


def check_guidance(w: float, p_uncond: float) -> None:
    if w != 0 and p_uncond == 0:
        raise InputError(
            f"guidance (w={w:g}) needs the unconditional model, which p_uncond=0 never trains; "
            "use w=0, or train with p_uncond above 0"
        )


def guided(conditional: Tensor, unconditional: Tensor, w: float) -> Tensor:
    """The paper's equation 2. It is linear, so it holds for scores, noise or clean estimates."""
    return (1 + w) * conditional - w * unconditional


class Diffusion:
    """At step t, x = signal[t] · clean + noise[t] · ε. Step 0 has the least noise."""

    def __init__(self, timesteps: int = 1000, schedule: str = "cosine") -> None:
        if schedule == "linear":
            betas = np.linspace(0.1, 20, timesteps) / timesteps
        elif schedule == "cosine":
            kept = np.cos((np.linspace(0, 1, timesteps + 1) + 0.008) / 1.008 * np.pi / 2) ** 2
            betas = 1 - kept[1:] / kept[:-1]
        else:
            raise ValueError(f"schedule is {schedule!r}; choose linear or cosine")
        signal_power = np.cumprod(1 - betas.clip(max=0.999))
        self.timesteps = timesteps
        self.signal, self.noise = np.sqrt(signal_power), np.sqrt(1 - signal_power)

    def levels(self, step: Tensor) -> tuple[Tensor, Tensor]:
        """Signal and noise for a batch of steps, as columns."""
        table = torch.tensor(np.stack([self.signal, self.noise]), dtype=torch.float32)
        signal, noise = table.to(step.device)[:, step, None]
        return signal, noise

    def trajectory(
        self, denoise: Denoise, shape: tuple[int, ...], steps: int, rng: torch.Generator
    ) -> Iterator[tuple[int, Tensor]]:
        """Each step with its values, from pure noise to the draws themselves at step -1.

        With every step this is the ancestral sampler of Ho et al. With fewer it is the
        stochastic DPM-Solver++(2M) of Lu et al., which adds a second-order term to the same move.
        """
        few = steps < self.timesteps
        visited = self._spaced(steps) if few else list(range(self.timesteps))[::-1]
        log_ratio = np.log(self.signal / self.noise)
        x = torch.randn(shape, generator=rng, device=rng.device)
        previous: tuple[Tensor, float] | None = None
        for step, following in pairwise(visited):
            yield step, x
            clean = estimate = denoise(x, step)
            stride = float(log_ratio[following] - log_ratio[step])
            if few and previous:
                estimate = clean + (clean - previous[0]) * min(stride / previous[1], 1.0) / 2
            previous, renewed = (clean, stride), -math.expm1(-2 * stride)
            x = (
                float(self.noise[following] / self.noise[step] * math.exp(-stride)) * x
                + float(self.signal[following] * renewed) * estimate
                + float(self.noise[following] * math.sqrt(renewed))
                * torch.randn(shape, generator=rng, device=rng.device)
            )
        yield visited[-1], x
        yield -1, denoise(x, visited[-1])

    def sample(
        self, denoise: Denoise, shape: tuple[int, ...], steps: int, rng: torch.Generator
    ) -> Tensor:
        return deque(self.trajectory(denoise, shape, steps, rng), maxlen=1)[0][1]

    def _spaced(self, steps: int) -> list[int]:
        """Even in log signal-to-noise, over the range where the values take shape."""
        log_ratio = np.log(self.signal / self.noise)
        wanted = np.linspace(-2.0, min(3.5, log_ratio[0]), max(steps - 1, 1))
        nearest = np.abs(log_ratio[:, None] - wanted).argmin(axis=0)
        return sorted({self.timesteps - 1, *nearest.tolist()}, reverse=True)
