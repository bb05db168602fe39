"""Every score, for each test system."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from zeodiff.chemistry.gel import PARAMETERS, capped
from zeodiff.data.routes import SYSTEM
from zeodiff.evaluation import metrics
from zeodiff.evaluation.nearness import bench_scores
from zeodiff.evaluation.ranks import Scales, published_values
from zeodiff.evaluation.validity import valid_recipes

HEADLINE_SCORES = (
    *("energy", "cov_p", "cov_r", "cov_f1", "near_1", "near_10", "too_short", "best_of_10"),
    *("w1", "half_w2_squared", "calibration_80", "validity"),
)
RecipesFor = Callable[[str, str], pd.DataFrame]


def score_system(
    recipes: pd.DataFrame, routes: pd.DataFrame, scales: Scales, has_osda: bool
) -> dict[str, float]:
    drawn, published = capped(recipes), published_values(routes)
    precision, recall, f1 = metrics.coverage(drawn, published)
    w1, half_w2_squared = metrics.wasserstein(scales.min_max(drawn), scales.min_max(published))
    by_parameter = {
        "cov_p": precision,
        "cov_r": recall,
        "cov_f1": f1,
        "mae": metrics.absolute_errors(drawn, published),
    }
    return {
        "energy": metrics.energy(scales.ranks(drawn), scales.ranks(published)),
        "cov_p": float(np.nanmean(precision)),
        "cov_r": float(np.nanmean(recall)),
        "cov_f1": float(np.nanmean(f1)),
        **bench_scores(drawn, published),
        "best_of_10": metrics.best_of_10(drawn, published),
        "w1": w1,
        "half_w2_squared": half_w2_squared,
        "calibration_80": metrics.calibration(drawn, published),
        "validity": float(valid_recipes(recipes, has_osda).mean()),
        **{
            f"{score}:{name}": float(value)
            for score, values in by_parameter.items()
            for name, value in zip(PARAMETERS, values, strict=True)
        },
    }


def score_systems(recipes_for: RecipesFor, train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """A row for each test system. `recipes_for(framework, osda)` gives its recipe table."""
    scales, rows = Scales(train), []
    for (framework, osda), routes in test.groupby(SYSTEM):
        recipes = recipes_for(framework, osda)
        system = {
            "framework": framework,
            "osda": osda,
            "routes": len(routes),
            "draws": len(recipes),
        }
        rows.append(system | score_system(recipes, routes, scales, has_osda=osda != ""))
    return pd.DataFrame(rows)


def mean_scores(by_system: pd.DataFrame) -> dict[str, float]:
    return by_system.drop(columns=[*SYSTEM, "routes", "draws"]).mean().dropna().to_dict()


def logged_scores(means: dict[str, float], scored_on: str) -> dict[str, float]:
    """Under names such as `test/energy`, without the colon that several loggers refuse."""
    return {f"{scored_on}/{name.replace(':', '_')}": mean for name, mean in means.items()}
