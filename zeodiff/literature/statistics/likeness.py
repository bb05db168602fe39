"""How alike gels are in composition and temperature: 1 if equal, and about ⅓ at the edge of near.

Near is within a factor of two in every amount, and within 20 °C.
"""

import numpy as np
import pandas as pd

from zeodiff.chemistry.gel import ELEMENTS, PARAMETERS, capped, ratios
from zeodiff.chemistry.oxides import FRAMEWORK_FORMERS
from zeodiff.evaluation.nearness import COMPARED_AMOUNTS, NEAR_C, NEAR_FACTOR, TRACE
from zeodiff.literature.statistics.trust import temperature_trust

_IN_PARAMETERS = ("Si", "Al", "P", "Ge", "B", "Na", "K")
_EXTRAS = [name for name in ELEMENTS if name not in _IN_PARAMETERS]
_EXTRA_TRACES = np.array([0.002 if name in FRAMEWORK_FORMERS else TRACE for name in _EXTRAS])
# A dopant or a rare cation is often a variation on a gel that works without it.
_WITHOUT_EXTRA = 0.6
_UNREPORTED = 0.7  # for each value that one of the two gels lacks
_POWER = 3  # of each gap. Above 2, small gaps in many amounts matter less than one large gap


def _amounts(gels: pd.DataFrame) -> np.ndarray:
    """Logarithms, in units of the factor that is still near."""
    compared = capped(ratios(gels))[:, np.isin(PARAMETERS, COMPARED_AMOUNTS)] + TRACE
    amounts = np.hstack([compared, gels[_EXTRAS].to_numpy(float) + _EXTRA_TRACES])
    return (np.log(amounts) / np.log(NEAR_FACTOR)).astype(np.float32)


def _cost(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """-log likeness in one coordinate, for each of ours (rows) and of theirs (columns)."""
    gaps = np.abs(ours[:, None] - theirs)
    return np.where(np.isnan(gaps), np.float32(-np.log(_UNREPORTED)), gaps**_POWER)


def likeness(ours: pd.DataFrame, theirs: pd.DataFrame) -> np.ndarray:
    """How well each of our gels (rows) stands for each of theirs (columns), from 0 to 1."""
    left, right = _amounts(ours), _amounts(theirs)
    has_extra = ours[_EXTRAS].to_numpy() > 0
    costs = np.zeros((len(ours), len(theirs)), np.float32)
    for column in np.flatnonzero((np.vstack([left, right]) != left[0]).any(axis=0)):
        values, rows = np.unique(left[:, column], return_inverse=True)  # few, as they are round
        cost = _cost(values, right[:, column])
        if (extra := column - len(COMPARED_AMOUNTS)) >= 0 and not has_extra[:, extra].all():
            cost[0] = cost[0].clip(max=-np.log(_WITHOUT_EXTRA))  # the least value is none
        costs += cost[rows]
    values, rows = np.unique(ours["temperature_C"], return_inverse=True)
    warmth = np.exp(-_cost(values / NEAR_C, theirs["temperature_C"].to_numpy() / NEAR_C))
    trust = temperature_trust(theirs["temperature_C"])
    # A filler stands for some other temperature, which is as likely to be near as not.
    warmth = trust * warmth + (1 - trust) * 0.5
    return np.asarray(np.exp(-costs) * warmth.astype(np.float32)[rows])
