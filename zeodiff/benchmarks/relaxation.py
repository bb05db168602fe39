"""Accuracy, convergence and speed of the SLC relaxation, on the IZA's and PCOD's frameworks."""

import re
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import ase.io
import numpy as np
import pandas as pd
import typer
from ase import Atoms
from threadpoolctl import threadpool_limits

from zeodiff.chemistry.structure.bare import bare_framework
from zeodiff.chemistry.structure.files import StructureEntry, iter_structures, read_framework
from zeodiff.errors import InputError
from zeodiff.screening.slc import quartz_energy_kj_mol_si, relax
from zeodiff.storage.atomic import atomic_path
from zeodiff.storage.datasets import data_path
from zeodiff.tables import write_table

SETS = {"iza_cif": "iza/cif", "iza_relaxed": "iza/relaxed", "pcod": "hypothetical/pcod.extxyz"}
SAME_MINIMUM_KJ_MOL_SI = 0.01


def differences_from_gulp(folder: Path) -> pd.Series:
    """Our shell-only energy less the one in each PCOD file's comments, in kJ/mol Si."""
    differences = {}
    for path in sorted(folder.glob("*.cif")):
        (gulp,) = re.findall(r"GULP energy per Si atom\s+(\S+)", path.read_text())
        differences[path.stem] = relax(read_framework(path), "shells").energy_kj_mol_si - float(
            gulp
        )
    return pd.Series(differences)


def relax_timed(entries: Iterable[StructureEntry]) -> tuple[pd.DataFrame, list[Atoms]]:
    """A row for each structure, with the CPU time of its relaxation, and the relaxed cells."""
    quartz = quartz_energy_kj_mol_si()
    rows: list[dict[str, Any]] = []
    cells = []
    for entry in entries:
        try:
            framework = bare_framework(entry.read())
            start = time.process_time()
            relaxed = relax(framework)
        except InputError as error:
            rows.append({"id": entry.id, "status": f"failed: {error}"})
            continue
        relaxed.atoms.info = {
            "id": entry.id,
            "seconds": time.process_time() - start,
            "status": relaxed.status,
            "energy_kj_mol_si": relaxed.energy_kj_mol_si,
            "above_quartz_kj_mol_si": relaxed.energy_kj_mol_si - quartz,
            "t_atoms": len(relaxed.atoms) // 3,
            "steps": relaxed.steps,
        }
        rows.append(relaxed.atoms.info)
        cells.append(relaxed.atoms)
    return pd.DataFrame(rows).set_index("id"), cells


def timing_summary(table: pd.DataFrame) -> str:
    seconds = table["seconds"]
    counts = table["status"].str.split(":").str[0].value_counts().to_dict()
    return (
        f"{len(table)} structures {counts}\n  CPU seconds: total {seconds.sum():.1f}, "
        f"mean {seconds.mean():.3f}, median {seconds.median():.3f}, "
        f"longest {seconds.max():.1f} ({seconds.idxmax()})"
    )


def agreement_summary(first: pd.Series, second: pd.Series) -> str:
    gaps = (first - second).dropna().abs()
    return (
        f"{(gaps < SAME_MINIMUM_KJ_MOL_SI).sum()} of {len(gaps)} within {SAME_MINIMUM_KJ_MOL_SI} "
        f"kJ/mol Si, mean gap {gaps.mean():.3f}, largest {gaps.max():.3f} ({gaps.idxmax()})"
    )


def calorimetry_summary(above_quartz: pd.Series) -> str:
    table = pd.read_csv(data_path("iza/formation_enthalpies.csv"), index_col="framework")
    table = table.rename(columns={"expt_form_enthalpy": "measured", "dft_formation_energy": "DFT"})
    table = table.assign(SLC=above_quartz)[["measured", "SLC", "DFT"]].dropna()
    lines = [table.sort_values("measured").round(1).to_string()]
    for method in ("SLC", "DFT"):
        errors = table[method] - table["measured"]
        lines.append(
            f"{method}: mean error {errors.mean():+.1f}, mean absolute error "
            f"{errors.abs().mean():.1f}, Pearson's r {table[method].corr(table['measured']):.2f}"
        )
    return "\n".join(lines)


def in_another_setting(atoms: Atoms) -> Atoms:
    """The same crystal in a doubled cell, rotated, shifted and with its atoms shuffled."""
    atoms = atoms.repeat((1, 2, 1))
    atoms = atoms[np.random.default_rng(0).permutation(len(atoms))]
    atoms.rotate(50, (3, 1, 2), rotate_cell=True)
    atoms.translate((1.3, 0.4, -2.2))
    return atoms


def main(
    out: Annotated[Path | None, typer.Option(help="A folder for the tables and cells.")] = None,
) -> None:
    """Relax every framework on one core."""
    threadpool_limits(1)
    gulp = differences_from_gulp(data_path("hypothetical/slc"))
    print(f"Shells only, less GULP: {gulp.min():.3f} to {gulp.max():.3f} kJ/mol Si")
    tables = {}
    for name, source in SETS.items():
        tables[name], cells = relax_timed(iter_structures([data_path(source)]))
        print(f"{source}: {timing_summary(tables[name])}", flush=True)
        if out is not None:
            write_table(tables[name].reset_index(), out / f"{name}.csv")
            with atomic_path(out / f"{name}.extxyz") as path:
                ase.io.write(path, cells)

    known = tables["iza_cif"]
    houses = pd.read_csv(data_path("iza/houses.csv"))["code"]
    print(f"iza/cif, in houses.csv: {timing_summary(known[known.index.isin(houses)])}")
    energies = known["energy_kj_mol_si"]
    from_relaxed = tables["iza_relaxed"]["energy_kj_mol_si"]
    print(f"iza/cif against iza/relaxed: {agreement_summary(energies, from_relaxed)}")
    reset = {
        entry.id: relax(in_another_setting(bare_framework(entry.read()))).energy_kj_mol_si
        for entry in iter_structures([data_path("iza/cif")])
        if known["t_atoms"][entry.id] <= 100
    }
    print(f"iza/cif against another setting: {agreement_summary(energies, pd.Series(reset))}")
    print(calorimetry_summary(known["above_quartz_kj_mol_si"]))


if __name__ == "__main__":
    typer.run(main)
