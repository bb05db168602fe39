"""How good suggestions are: python -m zeodiff.benchmarks.suggestions RUN... [--record MODEL]

Each run needs test routes. A model of products is fitted, without docking, to its routes and each
`--also` table, less the test systems. `--record` writes the figures into a model file, where
`zeodiff suggest` finds the accuracy that it quotes.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import typer

from zeodiff.chemistry.framework import load_framework
from zeodiff.chemistry.gel import capped, ratios
from zeodiff.chemistry.target import find_target
from zeodiff.data.pairs import plain_doi
from zeodiff.data.routes import SYSTEM
from zeodiff.errors import InputError, one_line_errors
from zeodiff.evaluation.nearness import bench_scores
from zeodiff.evaluation.ranks import published_values
from zeodiff.experiments.finished_runs import read_split
from zeodiff.literature.evidence import training_of
from zeodiff.models.recipe_model import load_model
from zeodiff.planning.planner import Planner
from zeodiff.planning.weigh_out import Bench
from zeodiff.planning.wishes import Wishes
from zeodiff.products.fitting.corpus import Corpus, read_corpus
from zeodiff.products.fitting.fit import fit_product_model
from zeodiff.products.fitting.settings import FitSettings
from zeodiff.storage.model_file import MODEL_FILE


def unseen(corpus: Corpus, train: pd.DataFrame, test: pd.DataFrame) -> Corpus:
    """Less the test systems, and the frameworks and papers that only the test routes have."""
    nets = {code: load_framework(code).code for code in {*train["framework"], *test["framework"]}}
    train, test = (side.assign(framework=side["framework"].map(nets)) for side in (train, test))
    codes = set(test["framework"]) - set(train["framework"])
    corpus = corpus.without(map(plain_doi, set(test["doi"]) - set(train["doi"]) - {""}))

    def kept(table: pd.DataFrame) -> pd.DataFrame:
        is_tested = pd.MultiIndex.from_frame(table[SYSTEM]).isin(test[SYSTEM].values.tolist())
        return table[~is_tested & ~table["framework"].isin(codes)].reset_index(drop=True)

    gels = kept(corpus.syntheses)
    gels["framework2"] = gels["framework2"].mask(gels["framework2"].isin(codes), "")
    return replace(corpus, syntheses=gels, pairs=kept(corpus.pairs))


def system_scores(
    recipes: np.ndarray | None, routes: pd.DataFrame, provenance: Mapping[str, Any]
) -> dict[str, Any]:
    """With the case that a plan would quote them for. A refused request is a miss."""
    case = training_of(provenance, *routes[SYSTEM].iloc[0]).case
    if recipes is None:
        return {"case": case, "near_1": 0.0, "near_10": 0.0}
    return {"case": case, **bench_scores(recipes, published_values(routes))}


def scores_by_system(run: Path, also: Iterable[Path] = ()) -> pd.DataFrame:
    model, (train, test) = load_model(run / MODEL_FILE), read_split(run)
    corpus = unseen(read_corpus([run / "split/train.csv", *also]), train, test)
    products = fit_product_model(corpus, FitSettings(docking=False))
    planner, rows = Planner(model, None, Bench(), Wishes(), products=products), []
    for (code, osda), routes in test.groupby(SYSTEM):
        try:
            chosen = planner.select(planner.brief(find_target(str(code)), str(osda))).choice.gels
        except InputError:
            chosen = None
        recipes = None if chosen is None else capped(ratios(chosen))
        rows.append(system_scores(recipes, routes, model.provenance))
    return pd.DataFrame(rows)


def summary(scores: pd.DataFrame) -> pd.DataFrame:
    cases = pd.concat([scores, scores.assign(case="all")]).groupby("case")
    return cases.mean().round(3).assign(systems=cases.size())


def main(runs: list[Path], also: list[Path] | None = None, record: Path | None = None) -> None:
    with one_line_errors():
        model = load_model(record) if record else None
        table = summary(pd.concat([scores_by_system(run, also or ()) for run in runs]))
        print(table.to_string())
        if model and record:
            model.provenance["accuracy"] = table.to_dict("index")
            model.save(record)


if __name__ == "__main__":
    typer.run(main)
