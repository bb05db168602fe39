"""Relax the structures in files, in parallel and resumably, into a table."""

import io
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import ase.io
import pandas as pd
from ase import Atoms

from zeodiff.chemistry.framework import whole_framework
from zeodiff.chemistry.structure.files import iter_structures
from zeodiff.errors import InputError
from zeodiff.parallel.journal import journal_for
from zeodiff.parallel.runner import in_input_order
from zeodiff.screening.batch import StructureOutcome, run_batch
from zeodiff.screening.slc import Mode, quartz_energy_kj_mol_si, relax
from zeodiff.storage.atomic import atomic_path, check_output
from zeodiff.tables import check_table_output, write_table

COLUMNS = [
    "id",
    "energy_kj_mol_si",
    "above_quartz_kj_mol_si",
    "volume_a3_si",
    "status",
    "geometry",
    "t_atoms",
    "source",
]


def relax_files(
    inputs: Sequence[str | Path],
    out: str | Path | None = None,
    *,
    mode: Mode = "pressure",
    structures: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """One row for each structure's all-silica framework, in the order of the input.

    The table is written to `out`, and the relaxed cells to the extxyz file `structures`, if these
    are given. With `out`, a run that was interrupted goes on where it stopped.
    """
    total, sources = 0, set()
    for entry in iter_structures(inputs):
        total += 1
        sources.add(entry.source)
    if out is not None:
        check_table_output(out, sources)
    if structures is not None:
        if Path(structures).suffix.lower() not in (".extxyz", ".xyz"):
            raise InputError(f"{structures}: the relaxed structures need a name ending in .extxyz")
        check_output(structures, sources)

    # Before the workers start, so that the kernels are compiled once and not by each of them.
    quartz = quartz_energy_kj_mol_si()
    with ExitStack() as stack:
        journal = frames = None
        if out is not None:
            settings = {"relax": 1, "mode": mode, "cells": structures is not None}
            journal = stack.enter_context(journal_for(out, settings))
        if structures is not None:
            temporary = stack.enter_context(atomic_path(structures))
            frames = stack.enter_context(temporary.open("w", encoding="utf-8"))
        outcomes = run_batch(
            iter_structures(inputs),
            partial(_relax_one, mode=mode, keep_cell=frames is not None),
            journal=journal,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
            total=total,
        )
        rows = []
        for outcome in in_input_order(outcomes):
            rows.append(_row(outcome, quartz))
            if frames is not None and outcome.error is None:
                frames.write(_frame(outcome))
        table = pd.DataFrame(rows, columns=COLUMNS).astype({"t_atoms": "Int64"})
        if out is not None:
            write_table(table, out)
    return table


def _relax_one(atoms: Atoms, mode: Mode, keep_cell: bool) -> dict[str, Any]:
    relaxed = relax(whole_framework(atoms), mode)
    result: dict[str, Any] = {
        "energy_kj_mol_si": relaxed.energy_kj_mol_si,
        "volume_a3_si": relaxed.volume_a3_si,
        "geometry": relaxed.status,
        "t_atoms": len(relaxed.atoms) // 3,
    }
    if keep_cell:
        result["cell"] = relaxed.atoms.cell[:].tolist()
        result["positions"] = relaxed.atoms.positions.round(8).tolist()
    return result


def _row(outcome: StructureOutcome, quartz_kj_mol_si: float) -> dict[str, Any]:
    row = {"id": outcome.job.id, "source": str(outcome.job.source.resolve())}
    if outcome.error is not None:
        return row | {"status": f"failed: {outcome.error}"}
    result = outcome.result
    return row | {
        "energy_kj_mol_si": round(result["energy_kj_mol_si"], 3),
        "above_quartz_kj_mol_si": round(result["energy_kj_mol_si"] - quartz_kj_mol_si, 3) + 0.0,
        "volume_a3_si": round(result["volume_a3_si"], 3),
        "status": "ok",
        "geometry": result["geometry"],
        "t_atoms": result["t_atoms"],
    }


def _frame(outcome: StructureOutcome) -> str:
    result = outcome.result
    atoms = Atoms(
        f"Si{result['t_atoms']}O{2 * result['t_atoms']}",
        positions=result["positions"],
        cell=result["cell"],
        pbc=True,
        info={"id": outcome.job.id, "energy_kj_mol_si": result["energy_kj_mol_si"]},
    )
    text = io.StringIO()
    ase.io.write(text, atoms, format="extxyz")
    return text.getvalue()
