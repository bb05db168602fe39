"""The gels that several papers on one pair have in common."""

from typing import TypedDict

import numpy as np
import pandas as pd

from zeodiff.chemistry.gel import GEL_COLUMNS
from zeodiff.data.codecs.gel import quoted_amounts
from zeodiff.literature.statistics.likeness import likeness
from zeodiff.literature.statistics.trust import temperature_trust, time_trust

LEAST_PAPERS = 3
_ALIKE = 0.3  # the likeness at the edge of near
_MOST_CENTRES = 1000
_MEDIAN_TO_NORMAL = 1.48  # a normal spread, over the median absolute deviation
_TEMPERATURE, _TIME = GEL_COLUMNS.index("temperature_C"), GEL_COLUMNS.index("time_h")


class CommonGel(TypedDict):
    """`amounts` are as `quoted_amounts` has them, and `spreads` are those of their logarithms."""

    papers: int
    amounts: dict[str, float]
    spreads: dict[str, float]


def common_gels(routes: pd.DataFrame) -> list[CommonGel]:
    """Of one pair's routes of one kind, each with its `paper`. A paper counts once in each."""
    routes = routes.sort_values("paper", kind="stable")
    papers = pd.factorize(routes["paper"])[0]
    if len(set(papers)) < LEAST_PAPERS:
        return []
    firsts = np.flatnonzero(np.diff(papers, prepend=-1))
    alike = likeness(routes.iloc[:: 1 + len(routes) // _MOST_CENTRES], routes)
    alike[alike < _ALIKE] = 0
    quoted = quoted_amounts(routes)
    found: list[CommonGel] = []
    while True:
        by_paper = np.maximum.reduceat(alike, firsts, axis=1)
        agreement = by_paper.sum(axis=1) * ((by_paper > 0).sum(axis=1) >= LEAST_PAPERS)
        if not agreement.any():
            return found
        near = alike[agreement.argmax()].copy()
        members = [np.flatnonzero((papers == p) & (near > 0)) for p in np.unique(papers[near > 0])]
        if gel := _middle(np.array([_of_paper(quoted[rows], near[rows]) for rows in members])):
            found.append(gel)
        alike[:, near > 0] = 0


def _of_paper(quoted: np.ndarray, near: np.ndarray) -> np.ndarray:
    """A paper's nearest gel. Of a series in time, the longest is the one that is fully grown."""
    nearest = quoted[near == near.max()]
    return np.asarray(nearest[np.nan_to_num(nearest[:, _TIME]).argmax()])


def _median(values: np.ndarray, weights: np.ndarray) -> float:
    """Halfway between the two middle values, where the weights balance between them."""
    below, above = (
        np.quantile(s * values, 0.5, weights=weights, method="inverted_cdf") for s in (1, -1)
    )
    return float(below - above) / 2


def _middle(quoted: np.ndarray) -> CommonGel | None:
    """From a row for each paper. None if too few of them report one of the values."""
    trust = (~np.isnan(quoted)).astype(float)
    trust[:, _TEMPERATURE] = temperature_trust(pd.Series(quoted[:, _TEMPERATURE]))
    trust[:, _TIME] = time_trust(pd.Series(quoted[:, _TIME]))
    gel = CommonGel(papers=len(quoted), amounts={}, spreads={})
    for column in np.flatnonzero((quoted != 0).any(axis=0)):
        is_known = trust[:, column] > 0
        values, weights = quoted[is_known, column], trust[is_known, column]
        if len(values) < 2:
            return None
        if middle := _median(values, weights):
            gaps = np.abs(np.log(values[values > 0] / middle))
            spread = _MEDIAN_TO_NORMAL * _median(gaps, weights[values > 0])
            gel["amounts"][GEL_COLUMNS[column]] = float(f"{middle:.3g}")
            gel["spreads"][GEL_COLUMNS[column]] = round(spread, 2)
    return gel
