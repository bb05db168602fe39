"""Each structure's row of a ranking, as the workers finish them."""

import heapq
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from ase import Atoms

from zeodiff.chemistry.framework_descriptors import screen_framework
from zeodiff.chemistry.geometry.net import Net
from zeodiff.chemistry.structure.files import StructureEntry
from zeodiff.screening.batch import origin_of, run_batch
from zeodiff.screening.candidates import DECIMALS, nearest_cells, pore_cells
from zeodiff.screening.filters import Filters
from zeodiff.screening.identity import same_as
from zeodiff.screening.minimum import minimum, reduced_cell, unpack
from zeodiff.screening.radial_basis import SPECIES, RadialBasis
from zeodiff.screening.ranker import NEAREST, Ranker, ring_kind
from zeodiff.screening.soap import power_spectrum

# Raise this with any change to a structure's row, so that no run or merge mixes old and new.
RESULTS_VERSION = 2
Row = dict[str, Any]


class Best:
    """The relaxed structures of the highest scores so far, among rows that may pass the filters."""

    def __init__(self, count: int, filters: Filters | None = None) -> None:
        self._count, self._filters = count, filters
        self._heap: list[tuple[float, int, Atoms]] = []

    def admits(self, row: Row) -> bool:
        is_full = len(self._heap) == self._count
        if is_full and (not self._heap or _score(row) < self._heap[0][0]):
            return False
        return not self._filters or self._filters.may_pass(row)

    def note(self, row: Row) -> Row:
        """Take the structure out of a row, and keep it if it is among the best."""
        if (packed := row.pop("structure", None)) and self.admits(row):
            push = heapq.heappush if len(self._heap) < self._count else heapq.heappushpop
            push(self._heap, (_score(row), -row["position"], unpack(packed)))
        return row

    def structures(self) -> dict[int, Atoms]:
        return {-negated: atoms for _, negated, atoms in self._heap}


def ranked_rows(
    entries: Iterable[StructureEntry], ranker: Ranker, best: Best, **options: Any
) -> Iterator[Row]:
    """A row that `best` would admit holds its relaxed `structure`. `options` are the runner's."""

    def finish(described: Row) -> Row:
        spectrum, rings = described.pop("spectrum"), described.pop("rings")
        # The description goes last: its nearest frameworks are those that every command names.
        row = ranker.judge(spectrum, described["above_quartz_kj_mol_si"], rings) | described
        if not best.admits(row):
            del row["structure"]  # so that the journal stays small
        return row

    for outcome in run_batch(entries, partial(_describe, ranker.basis), finish=finish, **options):
        yield (outcome.result or {}) | origin_of(outcome)


def _describe(basis: RadialBasis, atoms: Atoms) -> Row:
    relaxed = minimum(atoms)
    framework = reduced_cell(relaxed)
    code = same_as(net := Net(framework))
    descriptors, nearest = screen_framework(framework.atoms, net, code, NEAREST)
    return relaxed | {
        **pore_cells(descriptors),
        **nearest_cells(nearest),
        "same_as": code,
        "rings": ring_kind(descriptors["ring_sizes"]),
        "spectrum": power_spectrum(framework, basis),
        "t_atoms": int((framework.atoms.numbers == SPECIES["Si"]).sum()),
        "source_cell_a3": atoms.get_volume(),
    }


def _score(row: Row) -> float:
    return round(row["score"], DECIMALS["score"])  # so that ties fall as they do in the table
