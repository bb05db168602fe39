"""The optimiser and the learning-rate scheduler, from their configs."""

from collections.abc import Iterable
from typing import Any

from pytorch_lightning import Trainer
from torch import Tensor
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler, ReduceLROnPlateau

from zeodiff.errors import InputError
from zeodiff.training.targets import instance

_DEFAULT_OPTIMIZER = "torch.optim.AdamW"


def build_optimizer(
    config: dict[str, Any] | None, weights: Iterable[Tensor], trainer: Trainer, **defaults: Any
) -> Optimizer:
    """`defaults` are the model's own settings, for those that the config leaves open."""
    config = config or {"_target_": _DEFAULT_OPTIMIZER}
    # The fused kernel is quicker, but Lightning cannot clip its gradients in mixed precision.
    clips_mixed = trainer.gradient_clip_val and "mixed" in str(trainer.precision)
    if config.get("_target_") == _DEFAULT_OPTIMIZER and not clips_mixed:
        defaults["fused"] = True
    return instance("optimizer", config, Optimizer, list(weights), **defaults)


def build_scheduler(config: dict[str, Any], optimizer: Optimizer) -> dict[str, Any]:
    """Lightning's own keys, `interval`, `frequency` and `monitor`, stand beside the arguments."""
    config = dict(config)
    timing = {key: config.pop(key) for key in ("interval", "frequency", "monitor") if key in config}
    if timing.get("interval", "step") not in ("step", "epoch"):
        raise InputError(f"scheduler.interval is {timing['interval']!r}; choose step or epoch")
    scheduler = instance("scheduler", config, LRScheduler, optimizer)
    if isinstance(scheduler, ReduceLROnPlateau):
        return {"scheduler": scheduler, "interval": "epoch", "monitor": "val/energy"} | timing
    return {"scheduler": scheduler, "interval": "step"} | timing
