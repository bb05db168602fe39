"""Describe any number of structures, as they are given, in one table."""

from collections.abc import Iterable
from dataclasses import dataclass
from os.path import exists, expanduser
from pathlib import Path
from typing import Any

import pandas as pd

from zeodiff.chemistry.framework import load_framework, nearest_frameworks, whole_framework
from zeodiff.chemistry.framework_descriptors import describe_framework
from zeodiff.chemistry.structure.files import StructureEntry
from zeodiff.chemistry.target import NEIGHBOURS, find_target
from zeodiff.parallel.journal import journal_for
from zeodiff.parallel.runner import run_jobs
from zeodiff.screening.batch import (
    Structures,
    as_items,
    can_be_reread,
    check_results,
    entries_of,
    origin_of,
    survey,
)
from zeodiff.screening.candidates import (
    PORE_COLUMNS,
    WHOLE_NUMBERS,
    nearest_cells,
    pore_cells,
    tabulate,
    with_keys,
)
from zeodiff.screening.display import Displayed, Section, description_sections
from zeodiff.screening.selection import Filters, check_any_passed, check_filters, filtered
from zeodiff.tables import check_table_output, write_table

# Raise this with any change to a structure's row, so that no resumed run mixes old and new.
_RESULTS_VERSION = 1
_NEAREST = nearest_cells([("", 0.0)] * NEIGHBOURS)
COLUMNS = [
    *("id", "status", "same_as", "t_atoms", "distinct_t_sites", "interrupted"),
    *("framework_density", "td10", *PORE_COLUMNS, *_NEAREST, "source", "source_index"),
]
_TYPES = {
    **dict.fromkeys(["framework_density", "td10"], float),
    **{name: float for name, decimals in PORE_COLUMNS.items() if decimals},
    **{name: float for name in _NEAREST if name.endswith("distance")},
    **{name: "Int64" for name in COLUMNS if name in (*WHOLE_NUMBERS, "distinct_t_sites")},
    "interrupted": "boolean",
}


@dataclass(frozen=True, repr=False, eq=False)
class Descriptions(Displayed):
    table: pd.DataFrame
    """A row for each structure, in the order of the input."""

    def _sections(self) -> list[Section]:
        return description_sections(self.table)


def describe_structures(
    structures: Structures,
    out: str | Path | None = None,
    *,
    filters: Filters | None = None,
    id_key: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Descriptions:
    """What `describe` says of one framework, for many.

    Parameters
    ----------
    structures
        A structure file, a folder, a framework code, a material's name or an `ase.Atoms`, or any
        iterable of them. None is relaxed.
    out
        A file for the table. With one, a run that was interrupted goes on where it stopped.
    filters
        What a row must have to be kept.
    id_key
        The input's key that holds each structure's id.
    workers, scheduler
        Processes on this machine (all cores by default), or a Dask scheduler's address.
    progress
        Whether to show a bar.

    Returns
    -------
    Descriptions
        Its `table` has diameters in Å. A structure that fails has its reason in `status`; if all
        do, that is an InputError.

    Examples
    --------
    >>> describe_structures(["ZSM-5", "FER"], workers=1).table["channel_ring_3d"].tolist()
    [10, 0]
    """
    items: Iterable[Any] = map(_with_material_found, as_items(structures))
    items = list(items) if can_be_reread(structures) else items
    total, sources = survey(items, id_key)
    if out is not None:
        check_table_output(out, sources, rows=total or 0)
    if filters:
        empty = pd.DataFrame(columns=COLUMNS).astype(_TYPES)
        check_filters(filters, empty, False, entries_of(items, id_key) if total else None)
    options: dict[str, Any] = {"workers": workers, "scheduler": scheduler, "progress": progress}
    options |= {"key": StructureEntry.fingerprint, "unit": "structures", "total": total}
    with journal_for(out, {"describe": _RESULTS_VERSION}) as journal:
        outcomes = run_jobs(_describe, entries_of(items, id_key), journal=journal, **options)
        cells, keys = tabulate(((o.result or {}) | origin_of(o) for o in outcomes), COLUMNS)
        table = with_keys(cells.sort_index().astype(_TYPES), keys, COLUMNS)
        check_results(table, "described")
        table = filtered(table, filters)
        if out is not None:
            check_any_passed(table, out)
            write_table(table, out)
    return Descriptions(table)


def _with_material_found(item: Any) -> Any:
    is_name = isinstance(item, str) and not exists(expanduser(item))  # noqa: PTH110, PTH111
    return find_target(item).framework if is_name else item


def _describe(entry: StructureEntry) -> dict[str, Any]:
    if entry.code:
        known = load_framework(entry.code)
        descriptors, code = known.descriptors, known.code
        nearest = nearest_frameworks(known, NEIGHBOURS)
    else:  # `load_framework` would leave a file in the cache for each structure.
        descriptors, code, nearest = describe_framework(whole_framework(entry.read()), NEIGHBOURS)
    return pore_cells(descriptors) | nearest_cells(nearest) | {"same_as": code}
