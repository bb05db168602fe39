"""Rank the structures in any number of files."""

import heapq
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
from ase import Atoms

from zeodiff.chemistry.structure.files import iter_structures
from zeodiff.parallel.journal import Journal
from zeodiff.screening.batch import StructureOutcome, run_batch
from zeodiff.screening.candidates import COLUMNS, ranking_table
from zeodiff.screening.identity import same_as
from zeodiff.screening.minimum import minimum, unpack
from zeodiff.screening.radial_basis import SPECIES, RadialBasis
from zeodiff.screening.ranker import Ranker, load_ranker
from zeodiff.screening.soap import power_spectrum

KEEP_STRUCTURES = 500
_PAGE_ROWS = 1000


@dataclass(frozen=True)
class Ranking:
    table: pd.DataFrame
    """A row for each structure, best first. The index is its position in the input."""
    structures: dict[int, Atoms]
    """The relaxed structures of the best rows, by the table's index."""


def rank_structures(
    inputs: str | Path | Iterable[str | Path],
    ranker: Ranker | None = None,
    *,
    keep_structures: int = KEEP_STRUCTURES,
    workers: int | None = None,
    scheduler: str | None = None,
    journal: Journal | None = None,
    progress: bool = False,
) -> Ranking:
    """Score every structure in the files and folders, on all cores or on a Dask cluster."""
    given = [inputs] if isinstance(inputs, str | Path) else inputs
    paths = [Path(path).expanduser().absolute() for path in given]
    ranker = ranker or load_ranker()
    best = _Best(keep_structures)

    def finish(described: dict[str, Any]) -> dict[str, Any]:
        spectrum = described.pop("spectrum")
        row = described | ranker.judge(spectrum, described["above_quartz_kj_mol_si"])
        if not best.admits(row["score"]):
            del row["structure"]  # so that the journal stays small
        return row

    outcomes = run_batch(
        iter_structures(paths),
        partial(_describe, ranker.basis),
        finish=finish,
        journal=journal,
        workers=workers,
        scheduler=scheduler,
        progress=progress,
        total=sum(1 for _ in iter_structures(paths)) if progress else None,
    )
    table = ranking_table(pd.concat(_pages(_row(outcome, best) for outcome in outcomes)))
    return Ranking(table, best.structures())


def _describe(basis: RadialBasis, atoms: Atoms) -> dict[str, Any]:
    relaxed = minimum(atoms)
    framework = unpack(relaxed["structure"])
    return relaxed | {
        "same_as": same_as(framework),
        "spectrum": power_spectrum(framework, basis),
        "t_atoms": int((framework.numbers == SPECIES["Si"]).sum()),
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
        "source": sys.intern(str(outcome.job.source)),
        "status": "ok" if outcome.error is None else f"failed: {outcome.error}",
    }


def _pages(rows: Iterator[dict[str, Any]]) -> Iterator[pd.DataFrame]:
    """A table's columns take a fraction of the memory of its rows as dictionaries."""
    while page := list(islice(rows, _PAGE_ROWS)):
        yield pd.DataFrame(page, [row["position"] for row in page], list(COLUMNS))
