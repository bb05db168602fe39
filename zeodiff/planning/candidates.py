"""From the top of a ranking to a plan for each candidate."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from warnings import warn

import pandas as pd
from ase import Atoms

from zeodiff.cautions import gravest_first
from zeodiff.chemistry.framework import load_framework
from zeodiff.chemistry.structure.bare import bare_framework
from zeodiff.chemistry.structure.files import iter_structures
from zeodiff.chemistry.target import Target
from zeodiff.errors import InputError
from zeodiff.planning.contents import Plan
from zeodiff.planning.misfits import without_misfits
from zeodiff.planning.osda_choice import best_osda
from zeodiff.planning.planner import Planner
from zeodiff.tables import numbers, read_table, texts

MAX_CANDIDATES = 200
_HULL, _CELL = "hull_distance_kj_mol_si", "source_cell_a3"


@dataclass(frozen=True)
class Candidate:
    id: str
    source: Path
    remark: str
    cell_a3: float = math.nan  # as ranked; NaN if the table does not say


def top_candidates(
    ranking: str | Path, top: int, include_known: bool = False, shortlist: bool = False
) -> list[Candidate]:
    """The best-scoring rows of a table from `zeodiff rank`, or the first of its short list."""
    if not 1 <= top <= MAX_CANDIDATES:
        raise InputError(f"plan from 1 to {MAX_CANDIDATES} candidates at a time, not {top}")
    required = ["id", "score", "source", *([_HULL, "shortlist"] if shortlist else [])]
    table = read_table(ranking, required, ["same_as", "on_map", _HULL, _CELL])
    rows = pd.DataFrame({n: numbers(table, n) for n in ("score", _HULL, _CELL) if n in table})
    rows = rows.dropna(subset="score").sort_values("score", ascending=False, kind="stable")
    rows["place"], ranked = range(1, len(rows) + 1), len(rows)
    if rows.empty:
        raise InputError(f"{ranking} has no row with a score")
    if shortlist:
        rows = rows.assign(shortlist=numbers(table, "shortlist")).dropna(subset="shortlist")
        rows = rows.sort_values(["shortlist", _HULL], kind="stable")
        if rows.empty:
            raise InputError(f"{ranking} has no short list: no new framework scores above 0")
    elif "same_as" in table and not include_known:
        rows = rows[table.loc[rows.index, "same_as"].isna()]
        if rows.empty:
            raise InputError(
                f"every framework in {ranking} is already known; include known ones to plan them"
            )

    candidates, ids = [], texts(table, "id")
    for row, values in rows.head(top).iterrows():
        cells = table.loc[row]
        if pd.isna(cells["source"]):
            raise InputError(
                f"{ranking}, row {row}: {ids[row]} was not ranked from a file, so there is no "
                "structure to read. Ask for its recipes by its code or its atoms"
            )
        source = Path(str(cells["source"]))
        # A ranking and its structures may have been moved together, from any system.
        beside = Path(ranking).parent / PureWindowsPath(source).name
        if not (found := next((path for path in (source, beside) if path.is_file()), None)):
            raise InputError(f"{ranking}, row {row}: the structure file {source} does not exist")
        off_map = str(cells.get("on_map")).lower() in ("false", "0", "0.0")
        remark = _remark(values, ranked, off_map)
        candidates.append(Candidate(ids[row], found, remark, values.get(_CELL, math.nan)))
    return candidates


def _remark(row: pd.Series, ranked: int, off_map: bool) -> str:
    remark = f"Ranked {row['place']:.0f} of {ranked:,}, with a score of {row['score']:.2f}"
    remark += "." if row["score"] > 0 else ", so it does not look like a known zeolite."
    if pd.notna(hull := row.get(_HULL)):
        remark += (
            f" It lies {abs(hull):.1f} kJ/mol Si {'above' if hull >= 0 else 'below'} the hull."
        )
    if off_map:
        remark += " It is unlike every training framework, so its score is an extrapolation."
    return remark


def _structures(candidates: list[Candidate]) -> Iterator[Atoms]:
    """In the candidates' order, with one pass over each file."""
    wanted = {(candidate.source, candidate.id) for candidate in candidates}
    entries = {}
    for entry in iter_structures(dict.fromkeys(candidate.source for candidate in candidates)):
        if (place := (entry.source, entry.id)) in wanted:
            if place in entries:
                raise InputError(f"{entry.source} has several structures with the id {entry.id}")
            entries[place] = entry
    for candidate in candidates:
        if (candidate.source, candidate.id) not in entries:
            raise InputError(f"{candidate.source} has no structure with the id {candidate.id}")
        atoms = entries[candidate.source, candidate.id].read()
        # An id may be only a place in the file. The slack is for a spreadsheet's rounding.
        if abs(atoms.cell.volume - candidate.cell_a3) > 0.51:
            raise InputError(
                f"{candidate.id} in {candidate.source} is not the structure that was ranked: its "
                f"cell is {atoms.cell.volume:.0f} Å³, not {candidate.cell_a3:.0f}. Rank it again"
            )
        yield bare_framework(atoms)


def _with_best_osda(planner: Planner, target: Target) -> Plan:
    osda, remark = best_osda(target, planner.wishes)
    plan = planner.plan(target, osda)
    return replace(plan, cautions=gravest_first([remark, *plan.cautions]))


def plan_candidates(
    planner: Planner,
    candidates: list[Candidate],
    osda: str | None = None,
    report: Callable[[str], object] = warn,
) -> list[Plan]:
    """Without an `osda`, each candidate takes one from its own ranking of OSDAs.

    With one, the candidates that it cannot fit are left out, and `report` is told why.
    """
    targets = [
        Target(found.id, replace(load_framework(atoms), name=found.id), remark=found.remark)
        for found, atoms in zip(candidates, _structures(candidates), strict=True)
    ]
    if osda is None:
        return [_with_best_osda(planner, target) for target in targets]
    return planner.plan_all(without_misfits(planner, [(t, osda) for t in targets], report))
