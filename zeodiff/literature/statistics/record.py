"""The statistics of a table of routes, as plain data that a model file can hold."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import pandas as pd

from zeodiff.chemistry.oxides import FRAMEWORK_FORMERS
from zeodiff.data.splits import system_names
from zeodiff.errors import InputError
from zeodiff.literature.statistics.consensus import LEAST_PAPERS, CommonGel, common_gels
from zeodiff.literature.statistics.ranges import Ranges, fit_ranges, kinds
from zeodiff.literature.statistics.trust import as_hydroxides

_FEW_PAPERS, _MANY_PAPERS = 5, 10
_UNNAMED = ["SDA2", "SDA3", "solvent", "acid"]  # amounts whose identity a recipe would lack


@dataclass(frozen=True)
class Statistics:
    """A pair's key is `FRAMEWORK|OSDA`. The default knows nothing, and so rules nothing out."""

    papers: dict[str, dict[str, int]] = field(default_factory=dict)  # by pair and kind of gel
    common: dict[str, list[CommonGel]] = field(default_factory=dict)  # by pair
    pair_ranges: dict[str, dict[str, Ranges]] = field(default_factory=dict)  # by pair and kind
    framework_ranges: dict[str, dict[str, Ranges]] = field(default_factory=dict)
    all_ranges: dict[str, Ranges] = field(default_factory=dict)  # by kind
    needed: dict[str, list[str]] = field(default_factory=dict)  # elements, by framework

    def as_dict(self) -> dict[str, Any]:
        return {part.name: getattr(self, part.name) for part in fields(self)}


def statistics_of(provenance: Mapping[str, Any]) -> Statistics:
    """Those of a generator. One from zeodiff 0.2.0, or of the user's own making, has none."""
    try:
        return Statistics(**provenance.get("statistics", {}))
    except TypeError as error:
        raise InputError(f"this model's statistics cannot be read: {error}") from error


def statistics_after(provenance: Mapping[str, Any], routes: pd.DataFrame) -> dict[str, Any]:
    """A generator's statistics, less what could overrule routes that it learns later: a lab's."""
    old, pairs, codes = (
        statistics_of(provenance),
        set(system_names(routes)),
        set(routes["framework"]),
    )

    def without(table: dict[str, Any], keys: set[str]) -> dict[str, Any]:
        return {key: value for key, value in table.items() if key not in keys}

    own = kinds(routes, "pair").groupby(system_names(routes).to_numpy()).unique()
    return replace(
        old,
        papers=old.papers | {str(pair): dict.fromkeys(used, 1) for pair, used in own.items()},
        common=without(old.common, pairs),
        pair_ranges=without(old.pair_ranges, pairs),
        framework_ranges=without(old.framework_ranges, codes),
        needed=without(old.needed, codes),
    ).as_dict()


def fit_statistics(routes: pd.DataFrame) -> Statistics:
    """From the table of `read_routes`."""
    routes = as_hydroxides(routes.reset_index(drop=True))
    pairs = system_names(routes)
    # Without DOIs, all of a pair's routes may be one series.
    routes = routes.assign(paper=routes["doi"], pair=pairs, kind=kinds(routes, "pair"))
    papers: dict[str, dict[str, int]] = {}
    for (pair, kind), count in routes.groupby(["pair", "kind"])["paper"].nunique().items():
        papers.setdefault(pair, {})[kind] = int(count)

    pure = routes[routes["framework2"] == ""]
    whole = pure[pure["is_base_known"] & (pure[_UNNAMED] == 0).all(axis=1)]
    whole = whole[whole.groupby(["pair", "kind"])["paper"].transform("nunique") >= LEAST_PAPERS]
    common: dict[str, list[CommonGel]] = {}
    for (pair, _), own in whole.groupby(["pair", "kind"]):
        if found := common_gels(own):
            common.setdefault(str(pair), []).extend(found)
    return Statistics(
        papers=papers,
        common=common,
        pair_ranges=fit_ranges(pure, pure["pair"], "pair"),
        framework_ranges=fit_ranges(pure, pure["framework"], "framework"),
        all_ranges=fit_ranges(pure, pd.Series("", pure.index), "all").get("", {}),
        needed=_needed_elements(routes),
    )


def _needed_elements(routes: pd.DataFrame) -> dict[str, list[str]]:
    """The framework elements that every paper on a framework has in all of its gels.

    One exception among many papers is likelier a slip in extracting the data than a discovery.
    """
    held = routes[list(FRAMEWORK_FORMERS)] > 0
    by_paper = held.groupby([routes["framework"], routes["paper"]]).all().groupby(level=0)
    papers = by_paper.size()
    is_needed = by_paper.sum().ge(papers - (papers >= _MANY_PAPERS), axis=0)[papers >= _FEW_PAPERS]
    return {str(code): list(row.index[row]) for code, row in is_needed.iterrows() if row.any()}
