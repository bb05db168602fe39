"""Write LAMMPS's input, run it, and read how long it took."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from ase.calculators.lammps import Prism


def require_lammps() -> None:
    if shutil.which("lmp") is None:
        raise SystemExit("This benchmark needs LAMMPS as `lmp`, from Debian's package lammps.")


def data_file(
    cell: np.ndarray,
    positions: np.ndarray,
    kinds: np.ndarray,
    charges: np.ndarray,
    bonded: Mapping[str, Sequence[tuple[int, ...]]],
) -> str:
    """For `atom_style full`. `bonded` has rows of a type and atoms, for "bond" and so on."""
    prism = Prism(cell, reduce_cell=True)
    x, y, z, xy, xz, yz = prism.get_lammps_prism()
    atoms = zip(kinds, charges, prism.vector_to_lammps(positions, wrap=True), strict=True)
    terms = {name: rows for name, rows in bonded.items() if rows}
    sections = {"atom": [(1, kind, charge, *place) for kind, charge, place in atoms], **terms}
    lines = ["zeodiff", "", *(f"{len(rows)} {name}s" for name, rows in sections.items())]
    lines += [f"{kinds.max()} atom types"]
    lines += [f"{max(row[0] for row in rows)} {name} types" for name, rows in terms.items()]
    lines += [f"0 {x} xlo xhi", f"0 {y} ylo yhi", f"0 {z} zlo zhi", f"{xy} {xz} {yz} xy xz yz"]
    for name, rows in sections.items():
        numbered = (" ".join(map(str, (i, *row))) for i, row in enumerate(rows, 1))
        lines += ["", f"{name.title()}s", "", *numbered]
    return "\n".join(lines) + "\n"


def run_script(script: str, files: Mapping[str, str]) -> str:
    """What LAMMPS prints, in a folder that holds these files."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        command = ["lmp", "-log", "none"]
        done = subprocess.run(
            command, input=script, cwd=folder, capture_output=True, text=True, check=False
        )
    if done.returncode:
        raise RuntimeError(f"LAMMPS failed:\n{done.stdout[-500:]}{done.stderr[-500:]}")
    return done.stdout


def loop_seconds(output: str) -> float:
    """CPU time in minimisations and runs, without start-up."""
    loops = re.findall(r"Loop time of (\S+) .*\n\s*(\S+)% CPU use", output)
    return sum(float(wall) * float(share) / 100 for wall, share in loops)
