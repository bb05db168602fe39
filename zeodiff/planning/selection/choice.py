"""A few distinct recipes that stand for many draws."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from zeodiff.chemistry.gel import recipe_table
from zeodiff.chemistry.gel_distance import gel_distances
from zeodiff.errors import InputError

_CANDIDATES = 800
_WITNESSES = 1500
_WINDOW = (0.1, 0.9)
# A recipe stands for a draw by exp(-distance / reach). This is nearly twofold in one amount.
_REACH = 0.25


@dataclass(frozen=True)
class Choice:
    gels: pd.DataFrame  # rows of the draws, by falling share
    shares: np.ndarray
    low: pd.DataFrame  # parameters that hold the central 80% of each one's draws
    high: pd.DataFrame
    assignment: np.ndarray  # for each draw, the position of its gel

    @classmethod
    def of_all(cls, gels: pd.DataFrame, parameters: pd.DataFrame) -> "Choice":
        """Each gel standing for itself alone."""
        count = len(gels)
        return cls(gels, np.full(count, 1 / count), parameters, parameters, np.arange(count))


def _cover(likeness: np.ndarray, k: int) -> list[int]:
    """Greedy facility location: each row is the one that adds most to the columns' best."""
    chosen: list[int] = []
    for _ in range(k):
        covered = likeness[chosen].max(axis=0, initial=0)
        totals = np.maximum(likeness, covered).sum(axis=1)
        totals[chosen] = -np.inf
        chosen.append(int(totals.argmax()))
    return chosen


def choose(gels: pd.DataFrame, k: int = 10, parameters: pd.DataFrame | None = None) -> Choice:
    """At most k rows of a table of independent draws, so that each draw has a close one.

    `parameters` has the values to give windows for. The default is the gels' recipe table.
    """
    if k < 1:
        raise InputError(f"the number of recipes must be at least 1, not {k}")
    candidates = gels[~gels.drop(columns="OH").round(9).duplicated()].head(_CANDIDATES)
    distances = gel_distances(candidates, gels)
    picks = _cover(np.exp(-distances[:, :_WITNESSES] / _REACH), min(k, len(candidates)))
    nearest = distances[picks].argmin(axis=0)
    counts = np.bincount(nearest, minlength=len(picks))
    order = np.argsort(-counts, kind="stable")
    assignment = np.argsort(order)[nearest]
    order = order[counts[order] > 0]
    chosen = candidates.iloc[picks].iloc[order]
    values = recipe_table(gels) if parameters is None else parameters
    low, high = (
        pd.DataFrame(
            [
                np.quantile(values[assignment == row], share, axis=0, method="inverted_cdf")
                for row in range(len(order))
            ],
            chosen.index,
            values.columns,
        )
        for share in _WINDOW
    )
    return Choice(chosen, counts[order] / len(gels), low, high, assignment)
