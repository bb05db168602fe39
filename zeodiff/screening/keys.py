"""The input's own keys, as columns of a table."""

import logging
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any

import pandas as pd

from zeodiff.chemistry.structure.files import StructureEntry
from zeodiff.tables.cells import fold_name

# With these, a ranking of 400,000 structures is still a table that can be read back.
MAX_KEYS = 50
MAX_KEY_CHARACTERS = 500
CLASH_PREFIX = "input_"
_PAGE_ROWS = 1000
# Not 007, 1e5 or a 16-digit code, which are names that a number would spoil.
_WHOLE = re.compile(r"-?(0|[1-9]\d{0,14})")
_DECIMAL = re.compile(rf"{_WHOLE.pattern}(\.\d*([eE][+-]?\d{{1,3}})?|[eE][+-]\d{{1,3}})?|nan")


def with_few_keys(entries: Iterable[StructureEntry]) -> Iterator[StructureEntry]:
    """Keep the first keys that occur, less long values, which are arrays or whole files."""
    names, has_warned = set[str](), False
    for entry in entries:
        keys = {}
        for key, value in entry.keys.items():
            if not value or len(key) + len(value) > MAX_KEY_CHARACTERS:
                continue
            if key in names or len(names) < MAX_KEYS:
                names.add(key)
                keys[key] = value
            elif not has_warned:
                has_warned = True
                _warn_once(key)
        yield replace(entry, keys=keys)


def tabulate(
    rows: Iterable[Mapping[str, Any]], columns: Iterable[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Rows as a table of these columns and one of their `keys`, both by `position`.

    A page at a time, since columns take a fraction of the memory of rows as dictionaries.
    """
    rows, columns, pages, key_pages = iter(rows), list(columns), [], []
    while page := list(islice(rows, _PAGE_ROWS)):
        positions = [row["position"] for row in page]
        cells = [[_shared(row.get(name)) for name in columns] for row in page]
        table = pd.DataFrame(cells, positions, columns).infer_objects().dropna(axis=1, how="all")
        pages.append(table.copy())  # A view would keep every number alive as a Python object.
        key_pages.append(pd.DataFrame([row["keys"] for row in page], positions, dtype=object))
    return pd.concat(pages).reindex(columns=columns), pd.concat(key_pages)


def with_keys(table: pd.DataFrame, keys: pd.DataFrame, reserved: Iterable[str]) -> pd.DataFrame:
    """The table, then the keys in alphabetical order. An `id` that says nothing new is left out."""
    if "id" in keys and (keys["id"].dropna() == table["id"].loc[keys["id"].dropna().index]).all():
        keys = keys.drop(columns="id")
    names = column_names(keys.columns, reserved)
    return table.join(
        pd.DataFrame({name: typed(keys[key]) for key, name in names.items()}, keys.index)
    )


def column_names(keys: Iterable[str], reserved: Iterable[str]) -> dict[str, str]:
    """Each key's column. Names clash if a reader of tables would take one for the other."""
    taken, names = set(map(fold_name, reserved)), {}
    for key in sorted(keys):
        name = key
        while fold_name(name) in taken:
            name = CLASH_PREFIX + name
        taken.add(fold_name(name))
        names[key] = name
    return names


def typed(texts: pd.Series) -> pd.Series:
    """Numbers if every value is plainly one, and otherwise the text as it stands."""
    values = texts.dropna().unique()
    if all(map(_WHOLE.fullmatch, values)):
        return texts.astype(float).astype("Int64")
    return texts.astype(float) if all(map(_DECIMAL.fullmatch, values)) else texts


def _shared(cell: Any) -> Any:
    """One copy of a text that many rows have, such as a code or a file's path."""
    return sys.intern(cell) if type(cell) is str else cell


@cache  # The input is read more than once.
def _warn_once(key: str) -> None:
    message = "A table keeps the first %d of the input's keys, so not %r or any after it."
    logging.getLogger(__name__).warning(message, MAX_KEYS, key)
