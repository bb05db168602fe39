"""The published routes nearest to a recipe, and the other phases of similar gels."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from zeodiff.cautions import Caution, note, warning
from zeodiff.chemistry.names import osda_label
from zeodiff.chemistry.oxides import oxide_formula
from zeodiff.literature.published import Literature
from zeodiff.literature.shared_features import count_of, shared_features

PRECEDENTS_PER_RECIPE = 3
# In the units of `gel_distances`: 1 is a tenfold change in one amount.
_SIMILAR_GEL = 1.0
_OTHER_OSDA, _NEIGHBOUR_FRAMEWORK, _OTHER_FRAMEWORK = 1.5, 2.5, 4.0
_UNREPORTED_TERM = re.compile(r"\? (.+?)(?= : |$)")
_OSDA_SLOTS = {"SDA": "osda", "SDA2": "osda2", "SDA3": "osda3"}


@dataclass(frozen=True)
class Precedent:
    doi: str
    year: str
    framework: str
    product: str
    osda: str  # the key
    osda_name: str
    formula: str
    temperature_C: float
    time_h: float
    precursors: str
    seed: str
    other_phases: list[str]
    distance: float


@dataclass(frozen=True)
class Precedents:
    """`other_phases` counts the papers in which a similar gel gave another framework.

    A phase that only unpublished gels gave has a count of 0.
    """

    nearest: list[Precedent]
    other_phases: dict[str, int]
    remarks: list[Caution]


def with_gaps_in_words(formula: str) -> str:
    return _UNREPORTED_TERM.sub(r"\1 (amount not reported)", formula)


def _precedent(route: pd.Series, distance: float) -> Precedent:
    labels = {
        amount: osda_label(route[slot]) or amount.replace("SDA", "OSDA")
        for amount, slot in _OSDA_SLOTS.items()
    }
    return Precedent(
        doi=route["doi"],
        year=route["year"],
        framework=route["framework"],
        product=route["product"],
        osda=route["osda"],
        osda_name=osda_label(route["osda"]) or route["osda_name"] or route["osda"],
        formula=with_gaps_in_words(oxide_formula(route, labels)),
        temperature_C=route["temperature_C"],
        time_h=route["time_h"],
        precursors=route["precursors"],
        seed=route["seed"],
        other_phases=[code for code in (route["framework2"], route["framework3"]) if code],
        distance=round(float(distance), 2),
    )


def _other_phases(similar: pd.DataFrame, code: str | None) -> dict[str, int]:
    reports = {
        (phase, paper)
        for column in ("framework", "framework2", "framework3")
        for phase, paper in zip(similar[column], similar["paper"], strict=True)
        if phase not in ("", code)
    }
    papers = Counter(dict.fromkeys(sorted({phase for phase, _ in reports}), 0))
    papers.update(phase for phase, paper in reports if pd.notna(paper))
    return dict(papers.most_common(5))


def find_precedents(
    literature: Literature,
    gel: pd.Series,
    code: str | None,
    osda: str,
    neighbours: Collection[str],
    aids: Collection[str] = (),
) -> Precedents:
    """The nearest route of each of a few papers, preferring the same framework and OSDA."""
    routes, distances = literature.routes, literature.distances(gel)
    same_framework, same_osda = routes["framework"] == code, routes["osda"] == osda
    penalty = _OTHER_OSDA * ~same_osda + np.select(
        [same_framework, routes["framework"].isin(neighbours)],
        [0, _NEIGHBOUR_FRAMEWORK],
        _OTHER_FRAMEWORK,
    )
    order = (distances + penalty).sort_values(kind="stable").index
    rows = routes["paper"].loc[order].drop_duplicates().index[:PRECEDENTS_PER_RECIPE]
    nearest = routes.loc[rows]

    remarks = [
        warning(f"{count_of(feature.routes, len(nearest), 'nearest')} {feature.words}.")
        for feature in shared_features(nearest, [*gel.index[gel > 0], *aids])
    ]
    pair = same_framework & same_osda
    own, subject = (pair, "for this pair") if pair.any() else (same_framework, f"to {code}")
    if distances.min() > literature.unusual_distance:
        remarks.append(
            warning(f"No gel in {literature.name}, for any framework, is close to this one.")
        )
    elif distances[own].min() > _SIMILAR_GEL:
        remarks.append(
            note(f"No route {subject} in {literature.name} has a gel close to this one.")
        )
    if (nearest["time_h"] >= 2 * gel["time_h"]).all():
        remarks.append(
            warning("The nearest routes all heat at least twice as long: allow for that.")
        )
    similar = routes[(distances < _SIMILAR_GEL) & (same_osda | same_framework)]
    return Precedents(
        [_precedent(route, distances[row]) for row, route in nearest.iterrows()],
        _other_phases(similar, code),
        remarks,
    )


def comparable_routes(
    literature: Literature,
    kinds: Collection[str],
    code: str | None,
    osda: str,
    neighbours: Collection[str],
) -> tuple[pd.DataFrame, str]:
    """The closest set of routes in these families that is not empty, and what they share.

    That is "pair", "framework", "neighbours" (which takes in the OSDA's routes) or "family".
    """
    routes = literature.routes[literature.routes["family"].isin(kinds)]
    same_framework, same_osda = routes["framework"] == code, routes["osda"] == osda
    sets = {
        "pair": same_framework & same_osda,
        "framework": same_framework,
        "neighbours": routes["framework"].isin(neighbours) | (same_osda & bool(osda)),
    }
    return next(
        ((routes[rows], name) for name, rows in sets.items() if rows.any()), (routes, "family")
    )
