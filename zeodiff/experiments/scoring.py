"""Score a model on test routes, and write the scores down."""

import json
import time
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from zeodiff.chemistry.framework import load_framework
from zeodiff.chemistry.gel import RecipeTable, RouteTable
from zeodiff.chemistry.osda_descriptors import osda_blocks
from zeodiff.data.syntheses import SYSTEM
from zeodiff.evaluation.metrics import as_drawn
from zeodiff.evaluation.scores import HEADLINE_SCORES, mean_scores, score_systems
from zeodiff.experiments.finished_runs import SCORES_FILE
from zeodiff.models.gel_generator import check_draws
from zeodiff.models.recipe_model import RecipeModel
from zeodiff.storage.atomic import write_text
from zeodiff.tables import write_table

_KEPT_DRAWS = 100  # of each system, which is plenty for a pooled histogram


def scoring_device(trainer: dict[str, Any]) -> str:
    """A CUDA GPU if there is one, unless a config's `trainer` keeps to the CPU."""
    return "cuda" if trainer.get("accelerator") != "cpu" and torch.cuda.is_available() else "cpu"


def score_model(
    model: RecipeModel,
    train: RouteTable,
    test: RouteTable,
    draws: int,
    seed: int,
    kept: list[pd.DataFrame] | None = None,
) -> tuple[pd.DataFrame, dict[str, float]]:
    """Scores by system, and the `seconds` and `cpu_seconds` that 1,000 recipes took to draw.

    Each system's first draws are added to `kept`.
    """
    check_draws(draws)
    osda_blocks(sorted(set(test["osda"])))  # in parallel now, and outside the timing
    spent = {"seconds": 0.0, "cpu_seconds": 0.0}
    systems = [(load_framework(code), osda) for (code, osda), _ in test.groupby(SYSTEM)]
    drawn = model.draw_systems(systems, draws, seed)  # in the order in which they are scored

    def recipes_for(code: str, osda: str) -> RecipeTable:
        start, cpu_start = time.perf_counter(), time.process_time()
        recipes = next(drawn)
        spent["seconds"] += time.perf_counter() - start
        spent["cpu_seconds"] += time.process_time() - cpu_start
        if kept is not None:
            kept.append(as_drawn(recipes.head(_KEPT_DRAWS), code, osda))
        return recipes

    by_system = score_systems(recipes_for, train, test)
    thousands = len(by_system) * draws / 1000
    return by_system, {clock: total / thousands for clock, total in spent.items()}


def write_scores(by_system: pd.DataFrame, folder: Path) -> dict[str, float]:
    means = mean_scores(by_system)
    write_table(by_system, folder / SCORES_FILE)
    write_text(folder / "scores.json", json.dumps(means, indent=1))
    return means


def scores_text(means: dict[str, float]) -> str:
    return "\n".join(f"  {name:<16}{means[name]:.3f}" for name in HEADLINE_SCORES if name in means)
