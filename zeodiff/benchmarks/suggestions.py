"""How good ten suggestions are: python -m zeodiff.benchmarks.suggestions RUN... [--record MODEL]

Each run is one of model=ddpm with test routes. `--record` writes the figures into a model file,
where `zeodiff suggest` finds the accuracy that it quotes.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import typer

from zeodiff.chemistry.framework import Framework, load_framework
from zeodiff.chemistry.gel import capped, ratios
from zeodiff.chemistry.target import find_target
from zeodiff.configs import load_config, plain
from zeodiff.data.routes import SYSTEM
from zeodiff.errors import one_line_errors
from zeodiff.evaluation.metrics import best_of_10, calibration, energy
from zeodiff.evaluation.ranks import Scales, published_values
from zeodiff.experiments.finished_runs import read_split
from zeodiff.experiments.run_folder import MODEL_FILE
from zeodiff.models.recipe_model import RecipeModel, load_model
from zeodiff.planning.planner import Planner
from zeodiff.planning.weigh_out import Bench
from zeodiff.planning.wishes import Wishes
from zeodiff.training.datamodule import RouteData
from zeodiff.training.fitting import fit

_SCORED_DRAWS = 300


def ten_suggestions(model: RecipeModel, framework: Framework, osda: str) -> np.ndarray:
    planner = Planner(model, None, Bench(), Wishes())
    choice = planner.select(planner.brief(find_target(framework), osda)).choice
    return capped(ratios(choice.gels))


def scores_by_system(run: Path) -> pd.DataFrame:
    """Beside the forest, whose ten are independent draws."""
    model, (train, test) = load_model(run / MODEL_FILE), read_split(run)
    config = plain(load_config("train", "model=forest"))
    forest = fit(config["model"], config["encoder"], RouteData(train, test, "none"))
    scales, rows = Scales(train), []
    case = "system" if (set(test["doi"]) - {""}) & set(train["doi"]) else "paper"
    if not set(test["framework"]) & set(train["framework"]):
        case = "framework"
    frameworks, osdas = set(train["framework"]), set(train["osda"])
    for (code, osda), routes in test.groupby(SYSTEM):
        framework, published = load_framework(code), published_values(routes)
        ours, theirs = (capped(m.draw(framework, osda, _SCORED_DRAWS)) for m in (model, forest))
        scores = {
            "energy": energy(scales.ranks(ours), scales.ranks(published)),
            "forest_energy": energy(scales.ranks(theirs), scales.ranks(published)),
            "best_of_10": best_of_10(ten_suggestions(model, framework, osda), published),
            "best_of_10_draws": best_of_10(ours, published),
            "forest_best_of_10": best_of_10(theirs, published),
            "calibration": calibration(ours, published),
        }
        rows.append(scores | {"case": case})
        if case == "system" and code in frameworks and osda not in osdas:
            rows.append(scores | {"case": "new_osda"})
    return pd.DataFrame(rows)


def main(runs: list[Path], record: Path | None = None) -> None:
    with one_line_errors():
        model = load_model(record) if record else None
        cases = pd.concat(map(scores_by_system, runs)).groupby("case", sort=False)
        table = cases.mean().round(3).assign(systems=cases.size())
        print(table.to_string())
        if model and record:
            model.provenance["accuracy"] = table.to_dict("index")
            model.save(record)


if __name__ == "__main__":
    typer.run(main)
