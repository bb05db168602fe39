"""Rank any number of structures."""

import heapq
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
from ase import Atoms

from zeodiff.screening.batch import (
    StructureOutcome,
    Structures,
    check_results,
    entries_of,
    run_batch,
    source_of,
    survey,
)
from zeodiff.screening.candidates import COLUMNS, ranking_table
from zeodiff.screening.display import Displayed, Section, ranking_sections
from zeodiff.screening.identity import same_as
from zeodiff.screening.minimum import minimum, reduced_cell, unpack
from zeodiff.screening.radial_basis import SPECIES, RadialBasis
from zeodiff.screening.ranker import Ranker, load_ranker
from zeodiff.screening.soap import power_spectrum

KEEP_STRUCTURES = 500
# Raise this with any change to a structure's row, so that no resumed run mixes old and new.
RESULTS_VERSION = 1
_PAGE_ROWS = 1000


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
    keep_structures
        How many of the best rows keep their relaxed structures.
    workers, scheduler
        Processes on this machine (all cores by default), or a Dask scheduler's address.
    progress
        Whether to show a bar.

    Returns
    -------
    Ranking
        Its `table` has energies in kJ/mol Si and volumes in Å³/Si. A structure that fails has its
        reason in `status`; if all do, that is an InputError.

    Examples
    --------
    >>> best = rank("CHA").table.iloc[0]
    >>> best["same_as"], bool(best["score"] > 0)
    ('CHA', True)
    """
    ranking = rank_structures(
        structures,
        model if isinstance(model, Ranker) else load_ranker(model),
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
    keep_structures: int = KEEP_STRUCTURES,
    **options: Any,
) -> Ranking:
    """A row for every structure, even if all of them fail. `options` are the runner's."""
    ranker = ranker or load_ranker()
    if options.get("progress") and "total" not in options:
        options["total"] = survey(inputs)[0]
    best = _Best(keep_structures)

    def finish(described: dict[str, Any]) -> dict[str, Any]:
        spectrum = described.pop("spectrum")
        row = described | ranker.judge(spectrum, described["above_quartz_kj_mol_si"])
        if not best.admits(row["score"]):
            del row["structure"]  # so that the journal stays small
        return row

    task = partial(_describe, ranker.basis)
    outcomes = run_batch(entries_of(inputs), task, finish=finish, **options)
    table = ranking_table(pd.concat(_pages(_row(outcome, best) for outcome in outcomes)))
    return Ranking(table, best.structures())


def _describe(basis: RadialBasis, atoms: Atoms) -> dict[str, Any]:
    relaxed = minimum(atoms)
    framework = reduced_cell(relaxed)
    return relaxed | {
        "same_as": same_as(framework),
        "spectrum": power_spectrum(framework, basis),
        "t_atoms": int((framework.atoms.numbers == SPECIES["Si"]).sum()),
        "source_cell_a3": atoms.get_volume(),
    }


class _Best:
    """The structures with the highest scores so far."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._heap: list[tuple[float, int, Atoms]] = []

    def admits(self, score: float) -> bool:
        return len(self._heap) < self._count or (self._count > 0 and score >= self._heap[0][0])

    def add(self, score: float, position: int, atoms: Atoms) -> None:
        push = heapq.heappush if len(self._heap) < self._count else heapq.heappushpop
        push(self._heap, (score, -position, atoms))

    def structures(self) -> dict[int, Atoms]:
        return {-negated: atoms for _, negated, atoms in self._heap}


def _row(outcome: StructureOutcome, best: _Best) -> dict[str, Any]:
    row = dict(outcome.result or {})
    if packed := row.pop("structure", None):
        best.add(row["score"], outcome.position, unpack(packed))
    return row | {
        "position": outcome.position,
        "id": outcome.job.id,
        "source": sys.intern(str(source)) if (source := source_of(outcome.job)) else None,
        "status": "ok" if outcome.error is None else f"failed: {outcome.error}",
    }


def _pages(rows: Iterator[dict[str, Any]]) -> Iterator[pd.DataFrame]:
    """A table's columns take a fraction of the memory of its rows as dictionaries."""
    while page := list(islice(rows, _PAGE_ROWS)):
        yield pd.DataFrame(page, [row["position"] for row in page], list(COLUMNS))
