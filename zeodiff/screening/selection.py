"""Narrow a ranking, fresh or stored, without ranking anything again."""

from collections.abc import Iterable

import pandas as pd

from zeodiff.chemistry.structure.files import StructureEntry
from zeodiff.screening.candidates import OWN_HULL
from zeodiff.screening.filters import Filters
from zeodiff.screening.keys import column_names
from zeodiff.screening.own_hull import with_own_hull
from zeodiff.screening.stored import read_ranking
from zeodiff.tables.files import TableSource

# In the `attrs` of a filtered table: how many rows there were, and how many of them had failed.
SELECTED_FROM = "selected_from"


def select(
    ranking: TableSource, filters: Filters | None = None, *, own_hull: bool = False
) -> pd.DataFrame:
    """The rows of a ranking that pass the filters.

    Parameters
    ----------
    ranking
        A ranking's file, or its table.
    filters
        What a row must have.
    own_hull
        Whether to add each energy above the hull of all rows, in kJ/mol Si, before filtering.

    Examples
    --------
    >>> table = pd.DataFrame({"id": ["a", "b"], "score": [1.2, -0.3]})
    >>> select(table, Filters(where="score > 0"))["id"].tolist()
    ['a']
    """
    table = ranking if isinstance(ranking, pd.DataFrame) else read_ranking(ranking)
    return filtered(with_own_hull(table) if own_hull else table, filters)


def filtered(table: pd.DataFrame, filters: Filters | None) -> pd.DataFrame:
    """`Filters.apply`, with a note of what there was to choose from."""
    if not filters:
        return table
    kept = filters.apply(table)
    failed = int((table["status"] != "ok").sum()) if "status" in table else 0
    kept.attrs = {SELECTED_FROM: (len(table), failed)}
    return kept


def check_filters(
    filters: Filters,
    empty: pd.DataFrame,
    own_hull: bool,
    entries: Iterable[StructureEntry] | None,
) -> None:
    """Refuse a bad condition before the work. `entries` is None if they can be read only once."""
    reserved = [*empty, OWN_HULL]
    empty = empty.assign(**{OWN_HULL: 0.0}) if own_hull else empty
    if names := filters.unknown_columns(empty):
        if entries is not None:
            names = list(column_names({key for e in entries for key in e.keys}, reserved).values())
        empty = empty.reindex(columns=[*empty, *dict.fromkeys(names)])
    filters.apply(empty)
