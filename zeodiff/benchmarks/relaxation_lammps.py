"""Relaxation time beside LAMMPS's core-shell model: the same potential, starts and core."""

import re
import shutil
import subprocess
import tempfile
import time
from itertools import combinations, islice
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import typer
from ase import Atoms
from ase.calculators.lammps import Prism
from threadpoolctl import threadpool_limits

from zeodiff.chemistry.structure.bare import bare_framework, is_interrupted
from zeodiff.chemistry.structure.files import iter_structures
from zeodiff.screening.slc import parameters as slc
from zeodiff.screening.slc import quartz_energy_kj_mol_si, relax
from zeodiff.screening.slc.minimiser import relax_shells
from zeodiff.screening.slc.relaxation import primitive_cell
from zeodiff.screening.slc.silica import Silica
from zeodiff.storage.datasets import data_path

SAME_KJ_MOL_SI = 0.05
_SI_O, _O_O = slc.SILICON_OXYGEN, slc.OXYGEN_OXYGEN

# Types 1, 2 and 3 are Si, shell and core. LAMMPS's harmonic terms have no factor of a half.
POTENTIAL = f"""
units metal
atom_style full
box tilt large
read_data structure.data
mass * 1
pair_style buck/coul/long/cs {slc.CUTOFF_A}
pair_coeff * * 0 1 0
pair_coeff 1 2 {_SI_O.a_ev} {_SI_O.rho_a} {_SI_O.c_ev_a6}
pair_coeff 2 2 {_O_O.a_ev} {_O_O.rho_a} {_O_O.c_ev_a6}
bond_style harmonic
bond_coeff 1 {slc.SPRING_EV_A2 / 2} 0
angle_style harmonic
angle_coeff 1 {slc.BEND_EV_RAD2 / 2} {np.degrees(slc.BEND_ANGLE_RAD)}
neighbor 0.5 bin
neigh_modify delay 0
thermo_style custom step pe fmax press
"""
# The fastest set-up found that converges. Coulomb tables stall the line search, PPPM is slower at
# these sizes, and the box must wait for the first steps. The tolerance is ten times our own.
MINIMISE = """
kspace_style ewald 1e-6
pair_modify shift yes table 0
min_modify line quadratic norm max
minimize 0 0.1 500 1000
fix cell all box/relax tri 0 vmax 0.001
minimize 0 1e-2 2000 4000
minimize 0 1e-2 2000 4000
unfix cell
"""
REPORT = """
kspace_style ewald 1e-8
pair_modify shift no table 0
run 0 post no
print "energy $(pe)"
"""


def data_file(silica: Silica) -> str:
    """The structure in LAMMPS's data format."""
    prism = Prism(silica.cell, reduce_cell=True)
    x, y, z, xy, xz, yz = prism.get_lammps_prism()
    positions = prism.vector_to_lammps(silica.positions, wrap=True)
    n = silica.t_atoms
    kinds = np.repeat([1, 2, 3], [n, 2 * n, 2 * n])
    charges = {1: slc.SILICON_CHARGE, 2: slc.SHELL_CHARGE, 3: slc.CORE_CHARGE}
    sections = {
        "Atoms": [(1, k, charges[k], *r) for k, r in zip(kinds, positions, strict=True)],
        "Bonds": [(1, shell + 1, shell + 1 + 2 * n) for shell in range(n, 3 * n)],
        "Angles": [
            (1, first + 1, silicon + 1, second + 1)
            for silicon, shells in enumerate(silica.bonded)
            for first, second in combinations(shells, 2)
        ],
    }
    lines = ["silica", "", *(f"{len(rows)} {name.lower()}" for name, rows in sections.items())]
    lines += ["3 atom types", "1 bond types", "1 angle types"]
    lines += [f"0 {x} xlo xhi", f"0 {y} ylo yhi", f"0 {z} zlo zhi", f"{xy} {xz} {yz} xy xz yz"]
    for name, rows in sections.items():
        lines += ["", name, "", *(" ".join(map(str, (i, *row))) for i, row in enumerate(rows, 1))]
    return "\n".join(lines) + "\n"


def run_lammps(atoms: Atoms, commands: str = "") -> tuple[float, float]:
    """The energy in kJ/mol Si after `commands`, and the CPU seconds of their loops alone.

    LAMMPS is given shells that are already relaxed.
    """
    silica = relax_shells(Silica.from_atoms(atoms)).silica
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "structure.data").write_text(data_file(silica))
        done = subprocess.run(
            ["lmp", "-log", "none"],
            input=POTENTIAL + commands + REPORT,
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
        )
    energy = re.search(r"^energy (\S+)", done.stdout, re.MULTILINE)
    if energy is None:
        raise RuntimeError(f"LAMMPS failed:\n{done.stdout[-500:]}{done.stderr[-500:]}")
    loops = re.findall(r"Loop time of (\S+) .*\n\s*(\S+)% CPU use", done.stdout)
    seconds = sum(float(wall) * float(share) / 100 for wall, share in loops)
    return float(energy[1]) * slc.KJ_MOL_PER_EV / silica.t_atoms, seconds


def compare(start: Atoms) -> dict[str, float]:
    """Times from one start, and LAMMPS's energies less ours."""
    began = time.process_time()
    ours = relax(start)
    seconds = time.process_time() - began
    energy, lammps_seconds = run_lammps(start, MINIMISE)
    return {
        "t_atoms": len(start) // 3,
        "zeodiff_s": seconds,
        "lammps_s": lammps_seconds,
        "from_same_start": energy - ours.energy_kj_mol_si,
        "from_our_minimum": run_lammps(ours.atoms, MINIMISE)[0] - ours.energy_kj_mol_si,
    }


def summary(table: pd.DataFrame) -> str:
    same = table["from_same_start"].abs() < SAME_KJ_MOL_SI
    lines = [table.round(3).to_string()]
    for name, rows in ("all", table), (f"within {SAME_KJ_MOL_SI} kJ/mol Si", table[same]):
        ours, theirs = rows["zeodiff_s"], rows["lammps_s"]
        lines.append(
            f"{name}: {len(rows)} structures, zeodiff {ours.sum():.2f} s, LAMMPS {theirs.sum():.2f}"
            f" s, ratio {theirs.sum() / ours.sum():.1f}, median {(theirs / ours).median():.1f}"
        )
    return "\n".join(lines)


def main(
    count: Annotated[int, typer.Option(min=1, help="Evenly spaced structures of each set.")] = 16,
) -> None:
    """Relax primitive cells at constant pressure with both programs, on one core."""
    if shutil.which("lmp") is None:
        raise SystemExit("This benchmark needs LAMMPS as `lmp`, from Debian's package lammps.")
    threadpool_limits(1)
    quartz_energy_kj_mol_si()  # loads the kernels
    for source in "iza/cif", "hypothetical/pcod.extxyz":
        entries = list(iter_structures([data_path(source)]))
        rows = {}
        for entry in islice(entries[:: max(len(entries) // count, 1)], count):
            framework = bare_framework(entry.read())
            if not is_interrupted(framework):
                rows[entry.id] = compare(primitive_cell(framework, tolerance_a=0.01))
        print(f"{source}\n{summary(pd.DataFrame(rows).T)}", flush=True)


if __name__ == "__main__":
    typer.run(main)
