"""The range of each parameter among the draws that a recipe stands for."""

from dataclasses import dataclass

import pandas as pd

from zeodiff.chemistry.gel import CONDITIONS, T_RATIOS

NET_OH = "net OH/T"


@dataclass(frozen=True)
class Window:
    """From the 10th to the 90th percentile, widened where needed to hold the recipe's value."""

    value: float
    low: float
    high: float


def windows_of(recipe: pd.Series, low: pd.Series, high: pd.Series) -> dict[str, Window]:
    """A window for each parameter of what the recipe holds. All three are rows of recipe tables."""
    finite = recipe[(recipe > 0) & (recipe < float("inf"))]
    covered = {f"{atom}/T" for name in T_RATIOS if name in finite for atom in name.split("/")}
    # Si/T says nothing on its own, but B/T does in a gel that has no Si/B.
    hidden = covered | {"Si/T"}
    names = sorted(
        (name for name in finite.index if name not in hidden), key=CONDITIONS.__contains__
    )
    return {
        name: Window(
            float(recipe[name]),
            float(min(low[name], recipe[name])),
            float(max(high[name], recipe[name])),
        )
        for name in names
    }
