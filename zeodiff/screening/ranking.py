"""Rank any number of structures."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from ase import Atoms

from zeodiff.screening.batch import (
    Structures,
    can_be_reread,
    check_results,
    entries_of,
    run_batch,
    survey,
)
from zeodiff.screening.candidates import COLUMNS, OWN_HULL, ranking_table
from zeodiff.screening.display import Displayed, Section, ranking_sections
from zeodiff.screening.filters import Filters
from zeodiff.screening.keys import tabulate, with_keys
from zeodiff.screening.minimum import minimum, unpack
from zeodiff.screening.ranker import Ranker, load_ranker
from zeodiff.screening.rows import Best, Row, ranked_rows
from zeodiff.screening.selection import check_filters, select
from zeodiff.screening.stored import entries_of_rows

KEEP_STRUCTURES = 500


@dataclass(frozen=True, repr=False, eq=False)
class Ranking(Displayed):
    table: pd.DataFrame
    """A row for each structure, best first. The index is its position in the input."""
    structures: dict[int, Atoms]
    """The relaxed structures of the best rows, by the table's index."""

    def _sections(self) -> list[Section]:
        return ranking_sections(self.table)


def rank(
    structures: Structures,
    model: str | Path | Ranker | None = None,
    *,
    filters: Filters | None = None,
    own_hull: bool = False,
    id_key: str | None = None,
    keep_structures: int = KEEP_STRUCTURES,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Ranking:
    """Rank frameworks by how much they look like zeolites that have been made.

    Parameters
    ----------
    structures
        A structure file, a folder, a framework code or an `ase.Atoms`, or any iterable of them.
    model
        A ranker, or its file; the shipped one by default.
    filters
        What a row must have to be kept, such as `Filters(dimensions=3, ring=10)`.
    own_hull
        Whether to add each energy above the hull of these structures, and shortlist by that.
    id_key
        The input's key that holds each structure's id, such as "pcod_id".
    keep_structures
        How many of the best rows keep their relaxed structures.
    workers, scheduler
        Processes on this machine (all cores by default), or a Dask scheduler's address.
    progress
        Whether to show a bar.

    Returns
    -------
    Ranking
        Its `table` has energies in kJ/mol Si, volumes in Å³/Si and diameters in Å. A structure that
        fails has its reason in `status`; if all do, that is an InputError.

    Examples
    --------
    >>> best = rank("CHA").table.iloc[0]
    >>> best["same_as"], best["ring_sizes"], bool(best["score"] > 0)
    ('CHA', '4 6 8', True)
    """
    ranking = rank_structures(
        structures,
        model if isinstance(model, Ranker) else load_ranker(model),
        filters=filters,
        own_hull=own_hull,
        id_key=id_key,
        keep_structures=keep_structures,
        workers=workers,
        scheduler=scheduler,
        progress=progress,
    )
    check_results(ranking.table, "ranked")
    return ranking


def rank_structures(
    inputs: Structures,
    ranker: Ranker | None = None,
    *,
    filters: Filters | None = None,
    own_hull: bool = False,
    id_key: str | None = None,
    keep_structures: int = KEEP_STRUCTURES,
    **options: Any,
) -> Ranking:
    """A row for every structure, even if all of them fail. `options` are the runner's."""
    if (options.get("progress") or id_key) and "total" not in options:
        options["total"] = survey(inputs, id_key)[0]
    if filters:
        keyed = entries_of(inputs) if can_be_reread(inputs) else None
        check_filters(filters, ranking_table(pd.DataFrame()), own_hull, keyed)
    best = Best(keep_structures, filters)
    rows = ranked_rows(entries_of(inputs, id_key), ranker or load_ranker(), best, **options)
    return assemble(rows, best, filters, own_hull, keep_structures, options.get("workers"))


def assemble(
    rows: Iterable[Row],
    best: Best,
    filters: Filters | None,
    own_hull: bool,
    keep_structures: int,
    workers: int | None,
) -> Ranking:
    """The same ranking in whatever order the rows come, from one run or from its shards."""
    cells, keys = tabulate(map(best.note, rows), COLUMNS)
    table = with_keys(ranking_table(cells), keys, [*COLUMNS, OWN_HULL])
    if table["score"].notna().any():
        table = select(table, filters, own_hull=own_hull)
    shown = table.dropna(subset="score").head(keep_structures)
    structures = {
        place: atoms for place, atoms in best.structures().items() if place in shown.index
    }
    # Shards, or a run that was resumed, may have kept the structures of other rows than these.
    if len(lacking := shown.drop(index=list(structures))):
        structures |= _relaxed_again(lacking, workers)
    return Ranking(table, structures)


def _relaxed_again(rows: pd.DataFrame, workers: int | None) -> dict[int, Atoms]:
    structures, errors = {}, []
    for outcome in run_batch(entries_of_rows(rows), minimum, workers=workers):
        if outcome.error is None:
            structures[int(rows.index[outcome.position])] = unpack(outcome.result["structure"])
        else:
            errors.append(outcome.error)
    if errors:
        message = "%d of the best rows are in the table but have no structure on the map: %s"
        logging.getLogger(__name__).warning(message, len(errors), errors[0])
    return structures
