"""Which GPUs each worker of a sweep gets."""

import os
from itertools import cycle, islice
from typing import Any

from zeodiff.errors import InputError


def visible_gpus() -> list[str]:
    """By the names that CUDA_VISIBLE_DEVICES takes, so a user's own choice is kept."""
    import torch

    count, chosen = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    return [n.strip() for n in chosen.split(",")][:count] if chosen else [*map(str, range(count))]


def worker_environments(
    trainers: list[dict[str, Any]], workers: int | None, gpus: list[str], cores: int
) -> list[dict[str, str]]:
    """Environment variables for each worker, given every job's `trainer` config.

    A worker gets as many GPUs as the largest job asks for. Extra workers share them in turn.
    """
    if workers is not None and (not isinstance(workers, int) or workers < 1):
        raise InputError(f"workers is {workers!r}; give a whole number, at least 1")
    asked = [trainer["devices"] for trainer in trainers if trainer["accelerator"] != "cpu"]
    groups: list[list[str]] = [[]]
    if gpus and asked:
        size = max(n if isinstance(n, int) and n > 0 else len(gpus) for n in asked)
        if size > len(gpus):
            raise InputError(f"trainer.devices is {size}, but there are only {len(gpus)} GPUs")
        groups = [gpus[start : start + size] for start in range(0, len(gpus) - size + 1, size)]
    count = min(workers or len(groups), len(trainers))
    threads = os.environ.get("OMP_NUM_THREADS") or str(max(cores // count, 1))
    return [
        {"CUDA_VISIBLE_DEVICES": ",".join(group), "OMP_NUM_THREADS": threads}
        for group in islice(cycle(groups), count)
    ]
