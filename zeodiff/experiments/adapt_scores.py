"""Which of a lab's routes are held out, and the scores on them before and after."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from zeodiff.chemistry.gel import COMPONENTS, CONDITIONS
from zeodiff.data.routes import SYSTEM
from zeodiff.data.splits import system_names
from zeodiff.errors import InputError
from zeodiff.experiments.scoring import score_model
from zeodiff.models.recipe_model import RecipeModel

HOLD_OUTS = ("gels", "systems")
SCORES = ("energy", "cov_f1", "best_of_10", "calibration_80")
_FOLDS = 4
_DRAWS = 300
_OTHER_SYSTEMS = 40
# A lab's OH is worked out afresh, so it need not match the published one.
_COMPOSITION = [name for name in COMPONENTS if name != "OH"]


@dataclass(frozen=True)
class Comparison:
    """Scores with a row for each system, in the same order."""

    before: pd.DataFrame
    after: pd.DataFrame
    routes: int

    @property
    def means(self) -> pd.DataFrame:
        """With the standard error of the change over systems, if there are three or more."""
        change = self.after - self.before
        error = change.sem() if len(change) > 2 else np.nan
        columns = {"before": self.before.mean(), "after": self.after.mean()}
        return pd.DataFrame(columns | {"change": change.mean(), "standard_error": error})


def is_published(routes: pd.DataFrame, literature: pd.DataFrame) -> pd.Series:
    """Routes that the literature has: the same system, and all else within 2%."""
    columns = [*_COMPOSITION, *CONDITIONS]
    known = {system: rows[columns].to_numpy() for system, rows in literature.groupby(SYSTEM)}
    found = [
        np.isclose(known[system], values, rtol=0.02, equal_nan=True).all(axis=1).any()
        if system in known
        else False
        for system, values in zip(
            map(tuple, routes[SYSTEM].values), routes[columns].to_numpy(), strict=True
        )
    ]
    return pd.Series(found, index=routes.index, dtype=bool)


def folds(routes: pd.DataFrame, hold_out: str, seed: int) -> list[pd.Series]:
    """Masks that hold out each route once. Repeats and time series of one gel stay together."""
    if hold_out not in HOLD_OUTS:
        raise InputError(f"cannot hold out {hold_out!r}; choose from {', '.join(HOLD_OUTS)}")
    names = system_names(routes)
    if hold_out == "gels":
        names = names + routes[_COMPOSITION].map("|{:.3g}".format).sum(axis=1)
    order = np.random.default_rng(seed).permutation(sorted(set(names)))
    count = min(_FOLDS, len(order))
    return [names.isin(order[fold::count]) for fold in range(count)] if count > 1 else []


def others_sample(literature: pd.DataFrame, routes: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The published routes of some systems that the lab did not work on."""
    names = system_names(literature)
    others = sorted(set(names) - set(system_names(routes)))
    return literature[names.isin(np.random.default_rng(seed).permutation(others)[:_OTHER_SYSTEMS])]


def compare(
    base: RecipeModel,
    trials: Iterable[tuple[RecipeModel, pd.DataFrame]],
    literature: pd.DataFrame,
    seed: int,
) -> Comparison | None:
    """`base` against each trial's model on that trial's routes. None if there are no routes."""
    before, after = [], []
    for model, routes in trials:
        if len(routes):
            before.append(score_model(base, literature, routes, _DRAWS, seed)[0])
            after.append(score_model(model, literature, routes, _DRAWS, seed)[0])
    if not before:
        return None
    first, second = (
        pd.concat(rows).groupby(SYSTEM)[list(SCORES)].mean() for rows in (before, after)
    )
    return Comparison(first, second, int(pd.concat(before)["routes"].sum()))
