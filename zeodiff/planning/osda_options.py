"""The OSDAs that have made a framework, or its nearest neighbours."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from zeodiff.chemistry.framework import nearest_frameworks
from zeodiff.chemistry.gel import ELEMENTS
from zeodiff.chemistry.names import osda_label, osda_name
from zeodiff.chemistry.names.osdas import named_osdas
from zeodiff.chemistry.target import NEIGHBOURS, Target
from zeodiff.literature.published import Literature
from zeodiff.models.constraints import Constraints


@dataclass(frozen=True)
class OsdaOption:
    """`papers` is 0, and `families` empty, where only the model's list of pairs was at hand."""

    framework: str
    osda: str  # the key, "" for none
    papers: int = 0
    families: tuple[str, ...] = ()
    published_name: str = ""

    @property
    def name(self) -> str:
        return osda_name(self.osda) or (self.published_name if self.osda else "")

    @property
    def to_type(self) -> str:
        return osda_label(self.osda) or self.osda or "none"


def _published(literature: Literature, constraints: Constraints) -> list[OsdaOption]:
    routes = literature.routes
    composition = {*ELEMENTS, "F"}
    fitting = (routes[list(composition.intersection(constraints.present))] > 0).all(axis=1)
    fitting &= (routes[list(composition.intersection(constraints.absent))] == 0).all(axis=1)
    grouped = routes[fitting].groupby(["framework", "osda"])
    papers = grouped["paper"].nunique().sort_values(ascending=False, kind="stable")
    counts = grouped["family"].value_counts().reset_index()
    kinds: pd.Series = counts.groupby(["framework", "osda"])["family"].agg(tuple)
    names = grouped["osda_name"].first()
    return [
        OsdaOption(code, osda, count, kinds[code, osda][:2], names[code, osda])
        for (code, osda), count in papers.items()
    ]


def osda_options(
    target: Target,
    constraints: Constraints,
    literature: Literature | None,
    provenance: Mapping[str, Any],
) -> dict[str, list[OsdaOption]]:
    """By framework: the target's own, then the nearest ones that have any; most papers first.

    With the literature, only routes of the wanted composition count. Without it, the options
    are the pairs that the model was trained on, those with a common name first.
    """
    if literature:
        options = _published(literature, constraints)
    else:
        options = [OsdaOption(*pair) for pair in provenance.get("systems", ())]
        places = {key: place for place, key in enumerate(["", *named_osdas()])}
        options.sort(key=lambda option: places.get(option.osda, len(places)))
    by_code: dict[str, list[OsdaOption]] = {}
    for option in options:
        by_code.setdefault(option.framework, []).append(option)
    ranked = [code for code, _ in nearest_frameworks(target.framework, k=1000) if code in by_code]
    codes = [target.framework.code, *ranked[:NEIGHBOURS]]
    return {code: by_code[code] for code in codes if code in by_code}


def likeliest_osdas(options: Mapping[str, list[OsdaOption]]) -> list[OsdaOption]:
    """Each organic once, best first: by its share of a framework's papers, and by that
    framework's place among the neighbours."""
    scores: dict[str, float] = {}
    first: dict[str, OsdaOption] = {}
    for place, listed in enumerate(options.values(), 1):
        organic = [option for option in listed if option.osda]
        total = sum(max(option.papers, 1) for option in organic)
        for option in organic:
            share = max(option.papers, 1) / (total + 1)
            scores[option.osda] = scores.get(option.osda, 0) + share / place
            first.setdefault(option.osda, option)
    return sorted(first.values(), key=lambda option: -scores[option.osda])
