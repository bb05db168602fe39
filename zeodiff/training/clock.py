"""How long training took, with the part before a resume."""

import os
import time
from typing import Any

from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.callbacks import Timer


class Clock(Timer):
    """Lightning's timer, which checkpoints carry, with CPU time beside its wall time."""

    earlier_cpu_seconds = 0.0

    def setup(self, trainer: Trainer, module: LightningModule, stage: str) -> None:
        self.cpu_start, self.processes = time.process_time(), trainer.world_size

    def state_dict(self) -> dict[str, Any]:
        spent = (time.process_time() - self.cpu_start) * self.processes  # they share work evenly
        return super().state_dict() | {"cpu_seconds": self.earlier_cpu_seconds + spent}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict)
        self.earlier_cpu_seconds = state_dict["cpu_seconds"]


def time_in(checkpoint: dict[str, Any]) -> dict[str, float]:
    """The `seconds` and `cpu_seconds` that a checkpoint's steps took. 0.2.0's do not say."""
    if state := checkpoint.get("callbacks", {}).get(Clock.__qualname__):
        return {"seconds": state["time_elapsed"]["train"], "cpu_seconds": state["cpu_seconds"]}
    return {}


def now() -> dict[str, float]:
    cpu = sum(os.times()[:4])  # with the children's, which do the work under DDP
    return {"seconds": time.perf_counter(), "cpu_seconds": cpu}
