"""Teach a model a lab's own results, and measure what that gains on results held out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from zeodiff.configs import load_config, plain
from zeodiff.data.routes import SYSTEM, Routes
from zeodiff.errors import InputError
from zeodiff.experiments.adapt_scores import Comparison, compare, folds, is_published, others_sample
from zeodiff.literature.statistics import statistics_after
from zeodiff.models.recipe_model import RecipeModel
from zeodiff.training.datamodule import RouteData
from zeodiff.training.fitting import fit
from zeodiff.training.module import GeneratorModule, Schedule
from zeodiff.training.trainer import take_steps

METHODS = ("fine-tune", "retrain")
FINE_TUNING = Schedule(max_steps=100, batch_size=64, learning_rate=2e-4, patience=None)
_TRAINER = {"accelerator": "cpu"}


@dataclass(frozen=True)
class Adaptation:
    model: RecipeModel  # has learnt all of the lab's routes
    held_out: Comparison | None  # from models that had not; None if there was too little
    literature: Comparison | None  # on other systems, which both models have seen
    already_published: int


def adapt(
    base: RecipeModel,
    lab: Routes,
    literature: pd.DataFrame,
    method: str = "fine-tune",
    hold_out: str = "gels",
    seed: int = 0,
) -> Adaptation:
    """`literature` is what `base` was trained on. It sets the scale of the scores."""
    if method not in METHODS:
        raise InputError(f"the method is {method!r}; choose from {', '.join(METHODS)}")
    if "lab" in base.provenance:
        raise InputError(
            "this model has already learnt a lab's results, so no row is sure to be new to it. "
            "Start from the original model, with all of your results in one table."
        )
    published = is_published(lab.table, literature)
    if published.all():
        raise InputError(f"every route of {lab.source['file']} is in the model's data already")
    routes = lab.table[~published]
    routes = routes.assign(doi=routes["doi"].where(routes["doi"] != "", lab.source["file"]))
    learn: Callable[[pd.DataFrame], RecipeModel]
    learn = partial(fine_tune if method == "fine-tune" else retrain, base, literature, seed=seed)

    parts = folds(routes, hold_out, seed)
    parts = parts[:1] if method == "retrain" else parts  # each one costs a whole training
    trials = ((learn(routes[~held]), routes[held]) for held in parts)
    held_out = compare(base, trials, literature, seed)
    model = learn(routes)
    forgetting = compare(base, [(model, others_sample(literature, routes, seed))], literature, seed)
    systems = {*map(tuple, model.provenance.get("systems", ())), *map(tuple, routes[SYSTEM].values)}
    record = lab.source | {"method": method, "hold_out": hold_out, "seed": seed}
    record["scores"] = held_out.means.to_dict() if held_out else {}
    # The published accuracy was measured on another model.
    inherited = {key: value for key, value in model.provenance.items() if key != "accuracy"}
    provenance = inherited | {"lab": record, "systems": sorted(map(list, systems))}
    provenance["statistics"] = statistics_after(provenance, routes)
    return Adaptation(
        replace(model, provenance=provenance), held_out, forgetting, int(published.sum())
    )


def fine_tune(
    base: RecipeModel,
    literature: pd.DataFrame,
    routes: pd.DataFrame,
    seed: int = 0,
    schedule: Schedule = FINE_TUNING,
) -> RecipeModel:
    """A copy of `base` that has taken in `routes`. Its transforms stay as they were fitted."""
    if not any(True for _ in base.generator.parameters()):
        raise InputError("this model has no weights to fine-tune; retrain it instead")
    data = RouteData(routes, routes.iloc[:0], "none", seed)
    module = GeneratorModule.from_model(base, schedule, seed)
    take_steps(module, data, _TRAINER)
    return replace(base, generator=module.recipe_model().generator)


def retrain(
    base: RecipeModel, literature: pd.DataFrame, routes: pd.DataFrame, seed: int = 0
) -> RecipeModel:
    """A new model of the same design as `base`, on the literature and `routes` together."""
    default = plain(load_config("train"))["model"]
    settings = dict(base.config["settings"])
    encoder = settings.pop("encoder")
    if (base.config["generator"], base.config["codec"]) != (
        default["generator"],
        default["codec"]["name"],
    ):
        raise InputError(
            "only the default kind of model can be retrained here. For another, join your routes "
            "to ZeoSyn's in one table, and train on that."
        )
    # Without a refit, the lab's systems that fell to validation would never be learnt.
    model = default | settings | {"training": default["training"] | {"refit": True}}
    source = {"data": base.provenance.get("data", {}), "split": "none", "seed": seed}
    pairs = "auto" if "pairs" in base.provenance and base.provenance["split"] == "none" else None
    data = RouteData(pd.concat([literature, routes]), routes[:0], "systems", seed, source, pairs)
    return fit(model, encoder, data, seed, _TRAINER)
