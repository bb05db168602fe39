"""Gels that are a step or two from a lab's own runs, as a chemist would vary them."""

from itertools import combinations

import numpy as np
import pandas as pd

from zeodiff.chemistry.gel import (
    ALKALINE_EARTHS,
    ALKALIS,
    CONDITIONS,
    GEL_COLUMNS,
    T_ATOMS,
)
from zeodiff.chemistry.oxides import FRAMEWORK_FORMERS, is_phosphate
from zeodiff.models.constraints import Constraints, quantity_values, terms

_PLACE = {name: place for place, name in enumerate(GEL_COLUMNS)}
_T_PLACES = [_PLACE[name] for name in T_ATOMS]
_HEAT = _PLACE["temperature_C"]
_AMOUNT_FACTORS, _PHOSPHORUS_FACTORS = (1 / 2, 2 / 3, 3 / 2, 2), (0.75, 1.33)
_TIME_FACTORS, _STEPS_C = (1 / 3, 1 / 2, 2, 3), (-20, -10, 10, 20)
_DOUBLE_STEPS = 100

Step = tuple[str, np.ndarray]  # what it varies, and the change in each of GEL_COLUMNS


def _single_steps(gel: pd.Series) -> list[Step]:
    def change(**amounts: float) -> np.ndarray:
        return np.array([amounts.get(name, 0.0) for name in GEL_COLUMNS])

    def scaled(factor: float, *names: str) -> np.ndarray:
        return change(**{name: (factor - 1) * gel[name] for name in names})

    basis = {"Al", "P"} if is_phosphate(gel) else {"Si"}
    varied = [*FRAMEWORK_FORMERS, *ALKALIS, *ALKALINE_EARTHS, "F", "H2O", "SDA2", "solvent"]
    held = [name for name in varied if gel[name] > 0 and name not in basis]
    steps = [(name, scaled(factor, name)) for name in held for factor in _AMOUNT_FACTORS]
    if gel["SDA"] > 0:  # the fluoride is there to neutralise it
        steps += [("SDA", scaled(factor, "SDA", "F")) for factor in _AMOUNT_FACTORS]
    if "P" in basis:
        steps += [("P", scaled(factor, "P")) for factor in _PHOSPHORUS_FACTORS]
    for old, new in (("Na", "K"), ("K", "Na")):
        if gel[old] > 0 and gel[new] == 0:
            steps.append((old, change(**{old: -gel[old], new: gel[old]})))
    steps += [("time_h", scaled(factor, "time_h")) for factor in _TIME_FACTORS]
    return steps + [("temperature_C", change(temperature_C=step)) for step in _STEPS_C]


def steps_from(runs: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """A gel table from runs with no unreported value.

    Each row has its `parent`, a position in `runs`, its number of `changes`, and whether it
    `adds_seeds`.
    """
    gels = runs[list(GEL_COLUMNS)].astype(float)
    rows: list[tuple[np.ndarray, int, int, bool]] = []
    for parent, (_, gel) in enumerate(gels.iterrows()):
        start, singles = gel.to_numpy(), _single_steps(gel)
        pairs = [(a, b) for a, b in combinations(singles, 2) if a[0] != b[0]]
        rows += [(start + step, parent, 1, False) for _, step in singles]
        # Every change of both time and temperature, and a sample of the other pairs.
        is_other = np.array([a[0] not in CONDITIONS for a, _ in pairs])
        chosen = [pairs[i] for i in np.lexsort([rng.random(len(pairs)), is_other])[:_DOUBLE_STEPS]]
        rows += [(start + a[1] + b[1], parent, 2, False) for a, b in chosen]
        longer = start * np.where(np.array(GEL_COLUMNS) == "time_h", 2, 1)
        rows += [(start, parent, 1, True), (longer, parent, 2, True)]
    values, outcomes = gels.to_numpy(), (runs["outcome"] + runs["framework"]).tolist()
    for one, other in combinations(range(len(runs)), 2):
        # Between an amorphous gel and a dense one, or two wrong phases, there may be a third field.
        if outcomes[one] != outcomes[other] and ((values[one] > 0) == (values[other] > 0)).all():
            middle = np.sqrt(values[one] * values[other])
            middle[_HEAT] = values[[one, other], _HEAT].mean()
            rows.append((middle, one, 1, False))
    table = pd.DataFrame([row[1:] for row in rows], columns=["parent", "changes", "adds_seeds"])
    amounts = np.array([row[0] for row in rows]).reshape(-1, len(GEL_COLUMNS))
    return pd.concat([pd.DataFrame(_whole(amounts), columns=list(GEL_COLUMNS)), table], axis=1)


def _whole(values: np.ndarray) -> np.ndarray:
    """The T atoms sum to 1 again. All else keeps its amount per T atom."""
    values[:, _T_PLACES] /= values[:, _T_PLACES].sum(axis=1, keepdims=True)
    return values


def within_bounds(gels: pd.DataFrame, constraints: Constraints) -> pd.DataFrame:
    """Each gel moved to the nearest end of any bound that it breaks, where scaling can do that."""
    values = gels[list(GEL_COLUMNS)].to_numpy(float, copy=True)
    for quantity, (low, high) in [*constraints.bounds.items()] * 3:  # one ratio can move another
        top, bottom = terms(quantity)
        now = quantity_values(quantity, values)
        can_move = np.isfinite(now) & (now > 0) & (high > 0) & (low < np.inf)
        factor = np.divide(now.clip(low, high), now, np.ones(len(now)), where=can_move)
        if top == "Si" and bottom:
            values[:, _PLACE[bottom]] /= factor
        else:
            values[:, _PLACE[top]] *= factor
        if quantity not in CONDITIONS:
            _whole(values)
    return gels.assign(**dict(zip(GEL_COLUMNS, values.T, strict=True)))
