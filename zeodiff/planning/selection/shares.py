"""The part of the evidence that each recipe stands for, and the range of that part's values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from zeodiff.chemistry.gel_distance import gel_distances
from zeodiff.planning.selection.evidence import Evidence

_WINDOW = (0.1, 0.9)


@dataclass(frozen=True)
class Shares:
    """Each has the index of the chosen gels."""

    shares: pd.Series
    low: pd.DataFrame  # the parameters that hold the central 80% of each one's part
    high: pd.DataFrame

    @classmethod
    def of_all(cls, parameters: pd.DataFrame) -> "Shares":
        """Each gel standing for itself alone."""
        return cls(pd.Series(1 / len(parameters), parameters.index), parameters, parameters)


def shares_of(chosen: pd.DataFrame, evidence: Evidence, parameters: pd.DataFrame) -> Shares:
    """Each gel of the evidence goes to the nearest chosen one. `parameters` has a row for each."""
    nearest = gel_distances(chosen, evidence.gels).argmin(axis=0)
    nearest[evidence.gels.index.get_indexer(chosen.index)] = np.arange(len(chosen))
    weights, values = evidence.weights.to_numpy(), parameters.to_numpy()
    parts = [nearest == position for position in range(len(chosen))]
    windows = np.array(
        [
            np.quantile(values[part], _WINDOW, axis=0, weights=weights[part], method="inverted_cdf")
            for part in parts
        ]
    )
    low, high = (pd.DataFrame(windows[:, end], chosen.index, parameters.columns) for end in (0, 1))
    shares = np.bincount(nearest, weights) / weights.sum()
    return Shares(pd.Series(shares, chosen.index), low, high)
