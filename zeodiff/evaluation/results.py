"""Scored runs, and which of them may stand in one table."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from zeodiff.errors import InputError


@dataclass(frozen=True, eq=False)
class Result:
    """One method's scores on one test set."""

    name: str
    path: Path  # a run's folder, or a file of recipes
    split: str
    split_seed: int
    source: str  # the checksum of the file of routes
    routes: tuple[str, str]  # digests of the training and of the test routes
    by_system: pd.DataFrame
    seed: int = 0
    settings: dict[str, Any] = field(default_factory=dict)  # flat, as in {"model.w": 0.0}
    costs: dict[str, float] = field(default_factory=dict)
    device: str = ""

    @property
    def draws(self) -> int:
        return int(self.by_system["draws"].min())


def check_comparable(results: list[Result]) -> None:
    first_of_split: dict[tuple[str, int], Result] = {}
    for result in results:
        first, peer = (
            results[0],
            first_of_split.setdefault((result.split, result.split_seed), result),
        )
        if result.source != first.source:
            other, fault = first, "read different files of routes"
        elif result.routes != peer.routes:
            side = "training" if result.routes[0] != peer.routes[0] else "test"
            other, fault = peer, f"have different {side} routes"
        elif result.draws != first.draws:  # recall grows with the draws, and energy falls
            other, fault = first, f"were scored on {first.draws} and {result.draws} draws"
        else:
            continue
        raise InputError(
            f"{other.path} and {result.path} {fault}, so they cannot share a table. "
            "Choose the runs with runs='[PATTERN]'"
        )


def as_rows(results: list[Result]) -> list[Result]:
    """Name results so that one name is one method, and keep the last of any that are repeats.

    Where methods share a name, each gets the settings in which they differ.
    """
    namesakes = defaultdict(list)
    for result in results:
        namesakes[result.name].append(result.settings)
    kept = {}
    for result in results:
        others, own = namesakes[result.name], result.settings
        differing = [
            _shown(key, value)
            for key, value in own.items()
            if any(key not in other or other[key] != value for other in others)
        ]
        name = f"{result.name} ({', '.join(differing)})" if differing else result.name
        kept[name, result.split, result.split_seed, result.seed] = replace(result, name=name)
    return list(kept.values())


def _shown(key: str, value: Any) -> str:
    if key.endswith("._target_"):  # a class's own name is enough
        key, value = key.removesuffix("._target_"), value.rpartition(".")[2]
    text = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    return f"{key.removeprefix('model.')}={text}"
