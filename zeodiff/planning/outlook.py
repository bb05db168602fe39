"""What to expect of a chosen gel: when to look, when to stop, and what else may form."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from zeodiff.chemistry.framework import load_framework
from zeodiff.planning.selection import Brief
from zeodiff.planning.selection.choice import Choice
from zeodiff.planning.selection.merit import phase_chances
from zeodiff.planning.selection.precision import usual_times
from zeodiff.products.failure import FAILURE_KINDS
from zeodiff.products.model import ProductModel

_RIVALS, _LEAST_RIVAL_CHANCE = 3, 0.001
# A denser rival may follow the target if it gains this much on it, when heated this much longer.
_OVERHEATING, _LEAST_GAIN = 4, 1.1
_LEAST_LATER, _DENSER = 0.05, 1.05  # its chance by then, and its density over the target's
_STOP_BEFORE_DENSER = 1.5  # times the recipe's time


def outlooks(choice: Choice, brief: Brief, products: ProductModel) -> list[dict[str, Any]]:
    """For each gel, fields of its `Recipe`. Gels that were chosen elsewhere get none."""
    if choice.times is None or choice.papers is None:
        return [{} for _ in choice.gels.index]
    gels, target = choice.gels, products.column_of(brief.target.framework)
    overheated = gels.assign(time_h=_OVERHEATING * gels["time_h"])
    chances = phase_chances(pd.concat([gels, overheated], ignore_index=True), brief, products)
    odds = chances.div(chances[target], axis=0)
    others = chances.drop(columns=[target, *FAILURE_KINDS])
    density = brief.target.framework.descriptors["framework_density"]
    found = []
    for position, (row, times) in enumerate(choice.times.iterrows()):
        now, later = others.iloc[position], others.iloc[position + len(gels)]
        gains = odds.iloc[position + len(gels)] / odds.iloc[position]
        rising = (code for code in _likeliest(later, _LEAST_LATER) if gains[code] >= _LEAST_GAIN)
        denser = next((code for code in rising if _density(code) > _DENSER * density), "")
        stop_h = _STOP_BEFORE_DENSER * times["time_h"] if denser else times["stop_h"]
        first_h, stop_h = usual_times(np.array([times["first_sample_h"], stop_h]))
        found.append(
            {
                "first_sample_h": float(min(first_h, times["time_h"])),
                "stop_h": float(np.clip(stop_h, times["time_h"], brief.time_bounds_h[1])),
                "denser_phase": denser,
                "chance": float(chances[target].iloc[position]),
                "rivals": _likeliest(now, _LEAST_RIVAL_CHANCE),
                "consensus_papers": int(choice.papers.loc[row]),
            }
        )
    return found


def unseen_text(aids: Collection[str]) -> str:
    """What a chance leaves out, for a weigh-out with these aids, or ""."""
    names = {"seeds": "seeds", "parent": "a parent zeolite"}
    if not (unseen := " or ".join(words for aid, words in names.items() if aid in aids)):
        return ""
    return f"The model of products cannot see {unseen}, so the chance shown may be far too low."


def _likeliest(chances: pd.Series, least: float) -> dict[str, float]:
    best = chances[chances >= least].nlargest(_RIVALS)
    return {str(code): float(chance) for code, chance in best.items()}


def _density(code: str) -> float:
    return float(load_framework(code).descriptors["framework_density"])
