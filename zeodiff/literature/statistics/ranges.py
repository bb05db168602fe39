"""The ranges of composition and temperature that a set of papers keep to."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd

from zeodiff.chemistry.families import families
from zeodiff.chemistry.gel import RATIO_CAPS, ratios
from zeodiff.chemistry.oxides import is_phosphate

HYDROXIDE = "hydroxide"  # the net amount, per T atom
Ranges: TypeAlias = dict[str, list[float]]  # by quantity, the lowest and the highest

# By scope: the fewest papers that make a range, and the share of them that is cut from each end.
_SCOPES = {"pair": (4, 0.1), "framework": (6, 0.03), "all": (20, 0.02)}
# A range is then widened by these factors, and by these degrees.
_MARGINS = {"Si/Al": 1.5, "Al/P": 1.15, "H2O/T": 1.4, "SDA/T": 1.4, "F/T": 1.25, HYDROXIDE: 1.25}
_MARGIN_C = 10
QUANTITIES = (*_MARGINS, "temperature_C")
_OF_THE_OSDA = ("H2O/T", "SDA/T", "F/T")  # with another OSDA, a framework has other ranges
# The base that a silicate needs, and can bear, rises with its aluminium.
_SILICA_EDGES, _SILICA_BANDS = (4, 15), np.array(["low", "middle", "high"])


def kinds(gels: pd.DataFrame, scope: str) -> pd.Series:
    """Names the gels that can be compared. The narrower the scope, the finer the kinds."""
    has_fluoride = gels["F"] > 0
    if scope == "pair":
        return families(gels) + np.where(has_fluoride, ", fluoride", "")
    silicate = np.where(has_fluoride, "fluoride", "hydroxide")
    if scope == "all":
        band = _SILICA_BANDS[np.digitize(ratios(gels)["Si/Al"], _SILICA_EDGES)]
        silicate = np.where(has_fluoride, silicate, band + " silica")
    medium = pd.Series(np.where(is_phosphate(gels), "phosphate", silicate), gels.index)
    return medium + np.where(gels["SDA"] == 0, ", no OSDA", "")


def quantities(gels: pd.DataFrame, net_oh: pd.Series) -> pd.DataFrame:
    """A column for each of QUANTITIES, with NaN where one says nothing of a gel."""
    table, phosphate = ratios(gels), is_phosphate(gels)
    table["Si/Al"] = table["Si/Al"].clip(upper=RATIO_CAPS["Si/Al"]).where(gels["Si"] > 0)
    table["Al/P"] = table["Al/P"].where(phosphate & (gels["Al"] > 0))
    table["H2O/T"] = table["H2O/T"].where((gels["solvent"] == 0) & (gels["H2O"] > 0))
    table["F/T"] = table["F/T"].where(gels["F"] > 0)
    table[HYDROXIDE] = net_oh.clip(lower=0).where(~phosphate & (gels["F"] == 0))
    return table[list(QUANTITIES)]


def range_ends(
    gels: pd.DataFrame, scopes: Mapping[str, Mapping[str, Ranges]]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each gel's low and high ends, from the first scope that has a range for its kind, or NaN."""
    ends = np.full((len(gels), len(QUANTITIES), 2), np.nan)
    for scope, by_kind in scopes.items():
        names = kinds(gels, scope).to_numpy(object) if by_kind else None
        for kind, ranges in by_kind.items():
            rows, edges = names == kind, [ranges.get(name, [np.nan] * 2) for name in QUANTITIES]
            ends[rows] = np.where(np.isnan(ends[rows]), edges, ends[rows])
    low, high = (pd.DataFrame(ends[..., end], gels.index, list(QUANTITIES)) for end in (0, 1))
    return low, high


def fit_ranges(routes: pd.DataFrame, keys: pd.Series, scope: str) -> dict[str, dict[str, Ranges]]:
    """By key and kind. The routes are from `as_hydroxides`, and each has its `paper`."""
    least_papers, cut = _SCOPES[scope]
    values = quantities(routes, routes["most_oh"]).assign(
        least_oh=routes["least_oh"].where(lambda _: (routes["F"] == 0) & ~is_phosphate(routes))
    )
    # A paper has one voice for each system, however long its series.
    names = [keys, kinds(routes, scope), routes["paper"], routes["framework"], routes["osda"]]
    voices = values.groupby([name.to_numpy() for name in names]).median()
    papers = voices.notna().groupby(level=[0, 1, 2]).any().groupby(level=[0, 1]).sum()
    low, high = (voices.groupby(level=[0, 1]).quantile(share) for share in (cut, 1 - cut))
    low[HYDROXIDE] = low["least_oh"]
    margins = pd.Series(_MARGINS)
    low[margins.index], high[margins.index] = (
        low[margins.index] / margins,
        high[margins.index] * margins,
    )
    low["temperature_C"] -= _MARGIN_C
    high["temperature_C"] += _MARGIN_C
    found: dict[str, dict[str, Ranges]] = {}
    named = [name for name in QUANTITIES if scope != "framework" or name not in _OF_THE_OSDA]
    is_enough = (papers[named] >= least_papers).stack()
    for key, kind, name in is_enough.index[is_enough.to_numpy()]:
        ends = [float(f"{table.at[(key, kind), name]:.3g}") for table in (low, high)]
        found.setdefault(key, {}).setdefault(kind, {})[name] = ends
    return found
