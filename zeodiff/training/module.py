"""The LightningModule that trains any generator."""

import copy
import math
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from pytorch_lightning import LightningModule
from torch import Tensor

from zeodiff.chemistry.gel import PARAMETERS, capped
from zeodiff.data.codecs import BaseCodec
from zeodiff.evaluation.metrics import energy
from zeodiff.evaluation.ranks import Scales
from zeodiff.networks.examples import Condition, Examples
from zeodiff.networks.generators import BaseGenerator

_Decay = Annotated[float, Field(ge=0, lt=1)]


@dataclass(frozen=True)
class Schedule:
    """The `model.training` block of a config."""

    max_steps: PositiveInt = 3000
    batch_size: PositiveInt = 256  # over all devices
    learning_rate: PositiveFloat = 1e-3
    betas: tuple[_Decay, _Decay] = (0.9, 0.999)
    weight_decay: NonNegativeFloat = 0.0
    ema_decay: _Decay = 0.99  # 0 keeps the last weights
    weighting: str = "system"  # what is drawn evenly: route, system or paper
    validate_every: PositiveInt = 250  # steps, and as often a checkpoint
    validation_draws: PositiveInt = 64
    patience: NonNegativeInt | None = 4  # validations; null trains to the end, and keeps that
    refit: bool = False  # then train again on all training systems, for the best step count


class GeneratorModule(LightningModule):
    """`generator` takes the steps, `average` follows it, and `kept` is what gets saved."""

    best_energy: Tensor
    best_step: Tensor

    def __init__(
        self,
        generator: BaseGenerator,
        codec: BaseCodec,
        scales: Scales,
        schedule: Schedule,
        seed: int,
    ) -> None:
        super().__init__()
        self.generator = generator.train()
        self.average = copy.deepcopy(generator).requires_grad_(False)
        self.best = copy.deepcopy(self.average)
        self.codec, self.scales, self.schedule, self.seed = codec, scales, schedule, seed
        self.register_buffer("best_energy", torch.tensor(math.inf))
        self.register_buffer("best_step", torch.tensor(0))

    @property
    def kept(self) -> BaseGenerator:
        stopped_early = self.schedule.patience is not None and self.best_step > 0
        return (self.best if stopped_early else self.average).eval()

    def draw(self, condition: Condition, n: int, rng: torch.Generator) -> Tensor:
        return self.kept.draw(condition, n, rng)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(
            self.generator.parameters(),
            lr=self.schedule.learning_rate,
            betas=(self.schedule.betas[0], self.schedule.betas[1]),
            weight_decay=self.schedule.weight_decay,
            fused=True,
        )

    def on_train_epoch_start(self) -> None:
        stream = np.random.SeedSequence([self.seed, self.current_epoch, self.global_rank])
        torch.manual_seed(int(stream.generate_state(1)[0]))
        self._pairs = list(self.average.parameters()), list(self.generator.parameters())

    def training_step(self, batch: Examples, batch_index: int) -> Tensor:
        loss = self.generator.loss(batch)
        if (batch_index + 1) % self.trainer.log_every_n_steps == 0:  # type: ignore[attr-defined]
            self.log("train/loss", loss, batch_size=len(batch))
        return loss

    @torch.no_grad()
    def on_train_batch_end(self, *_: Any) -> None:
        # The ramp lets the average forget the random start quickly.
        decay = min(self.schedule.ema_decay, self.global_step / (self.global_step + 10))
        torch._foreach_lerp_(*self._pairs, 1 - decay)  # type: ignore[arg-type]
        if self.trainer.is_last_batch or self.global_step >= self.schedule.max_steps:
            for average, current in zip(
                self.average.buffers(), self.generator.buffers(), strict=True
            ):
                average.copy_(current)

    def validation_step(self, batch: dict[str, Any], batch_index: int) -> None:
        energies = (
            self._energies(batch["condition"], batch["published"]) if batch["published"] else []
        )
        totals = torch.tensor(
            [sum(energies), len(energies)], dtype=torch.float32, device=self.device
        )
        total, systems = self.trainer.strategy.reduce(totals, reduce_op="sum")
        self.log("val/energy", total / systems, batch_size=1, prog_bar=True, sync_dist=True)
        if total / systems < self.best_energy:
            self.best_energy.fill_(total / systems)
            self.best_step.fill_(self.global_step)
            self.best.load_state_dict(self.average.state_dict())

    def _energies(self, condition: Condition, published: list[np.ndarray]) -> list[float]:
        # The same noise each time, so that a change in the score is a change in the model.
        rng = torch.Generator(self.device).manual_seed(self.seed)
        draws = self.average.eval().draw_for_validation(
            condition, self.schedule.validation_draws, rng
        )
        values = draws.cpu().double().numpy()
        has_osda = np.array([osda != "" for _, osda in condition.systems])
        drawn = np.empty((*values.shape[:2], len(PARAMETERS)))
        for kind in np.unique(has_osda):  # in two tables, since building one costs milliseconds
            recipes = self.codec.decode(np.concatenate(values[has_osda == kind]), bool(kind))
            ranks = self.scales.ranks(capped(recipes))
            drawn[has_osda == kind] = ranks.reshape(-1, *drawn.shape[1:])
        return [energy(*pair) for pair in zip(drawn, published, strict=True)]
