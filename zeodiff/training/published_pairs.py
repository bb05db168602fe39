"""Published pairs as training data: the elements of gels whose amounts no route gives."""

import logging
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import pandas as pd
import torch

from zeodiff.chemistry.framework import load_framework
from zeodiff.chemistry.gel import ELEMENTS, FRAMEWORK_FORMERS, GEL_COLUMNS, RouteTable
from zeodiff.data.pairs import plain_doi, read_pairs
from zeodiff.data.splits import system_names
from zeodiff.data.syntheses import SYSTEM
from zeodiff.errors import InputError
from zeodiff.models.recipe_model import build_condition
from zeodiff.networks.examples import Reports
from zeodiff.storage.cache import file_sha256
from zeodiff.storage.datasets import OSDA_PAIRS, data_path, located

log = logging.getLogger(__name__)

_KEY = [*SYSTEM, "paper"]


def _nets(codes: pd.Series) -> pd.Series:
    """A few nets have two codes."""
    return codes.map({code: load_framework(code).code for code in codes.unique()})


def _keys(routes: RouteTable) -> pd.DataFrame:
    papers = routes["doi"].map(plain_doi)
    return routes[["osda"]].assign(framework=_nets(routes["framework"]), paper=papers)[_KEY]


def _among(table: pd.DataFrame, others: pd.DataFrame, columns: list[str]) -> pd.Series:
    found = pd.MultiIndex.from_frame(table[columns]).isin(pd.MultiIndex.from_frame(others[columns]))
    return pd.Series(found, table.index)


@lru_cache(maxsize=2)
def _read(path: Path, checksum: str) -> pd.DataFrame:
    """The reports that name their elements and had one OSDA, with a column for each element."""
    pairs = read_pairs([path], [*_KEY, "shared", "elements"])
    held = pairs["elements"].str.get_dummies(" ").reindex(columns=GEL_COLUMNS, fill_value=0) > 0
    usable = held[list(FRAMEWORK_FORMERS)].any(axis=1) & ~pairs["shared"].astype(bool)
    if not usable.any():
        raise InputError(f"no row of {path} names the elements of a gel with one OSDA")
    table = pairs[_KEY].assign(framework=_nets(pairs["framework"])).join(held)[usable]
    return table.sort_values(list(table.columns), ignore_index=True)


@dataclass
class PublishedPairs:
    """`choice` is a table's path, `none`, or `auto` for Jensen's. It is read only if needed."""

    choice: str | Path | None = None

    @cached_property
    def path(self) -> Path | None:
        if self.choice in (None, "none"):
            return None
        if self.choice != "auto":
            if not (path := located(str(self.choice))).is_file():
                raise InputError(f"data.pairs is {path}, which is no file; or choose auto or none")
            return path
        try:
            return data_path(OSDA_PAIRS)
        except InputError as error:  # ZeoSyn alone still makes a model
            log.warning("Training without the published pairs: %s", error)
            return None

    @property
    def source(self) -> dict[str, str]:
        return {"file": self.path.name, "sha256": file_sha256(self.path)} if self.path else {}

    def beside(self, routes: RouteTable, withheld: RouteTable) -> pd.DataFrame:
        """The `framework`, `osda`, `paper` and components of the reports that `routes` lack.

        They pass the same split as the routes: they lose every system, framework and paper that
        the `withheld` routes have and `routes` do not.
        """
        if self.path is None:
            return _components(routes[:0])
        pairs = _read(self.path, self.source["sha256"])
        known, hidden = _keys(routes), _keys(withheld)
        dropped = _among(pairs, known, _KEY)
        for columns in (SYSTEM, ["framework"], ["paper"]):
            dropped |= _among(pairs, hidden, columns) & ~_among(pairs, known, columns)
        return pairs[~dropped]


def _components(routes: RouteTable) -> pd.DataFrame:
    return pd.concat([_keys(routes), routes[list(GEL_COLUMNS)] != 0], axis=1)


def as_reports(routes: RouteTable, pairs: pd.DataFrame, graphs: bool = False) -> Reports:
    """The routes and the pairs `beside` them, for a generator."""
    table = pd.concat([_components(routes), pairs], ignore_index=True)
    frameworks = {code: load_framework(code) for code in table["framework"].unique()}
    systems = system_names(table)
    queries = [(frameworks[code], osda) for code, osda in table[SYSTEM].values]
    return Reports(
        build_condition(queries, graphs, shapes=False),
        torch.tensor(table[list(GEL_COLUMNS)].to_numpy(bool)),
        torch.tensor(pd.factorize(systems)[0]),
        torch.tensor(pd.factorize(table["paper"].where(table["paper"] != "", systems))[0]),
        torch.tensor([column in (*ELEMENTS, "F") for column in GEL_COLUMNS]),
    )
