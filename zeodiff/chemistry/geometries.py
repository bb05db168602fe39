"""The shipped geometry of every known framework, as `zeodiff.docking.host_geometry` relaxed it."""

import hashlib
from functools import cache

import numpy as np
from ase import Atoms

from zeodiff.storage.model_file import SHIPPED_DIR, ModelFile, read_model_file, write_model_file

GEOMETRIES_PATH = SHIPPED_DIR / "geometries.safetensors"
_KIND = "set of geometries"


def shipped_geometry(code: str) -> Atoms:
    """The primitive cell, with Si first."""
    file = _shipped()
    t_atoms, cell = file.config[code]
    fractions = file.arrays[code].astype(float)
    numbers = np.repeat([14, 8], [t_atoms, len(fractions) - t_atoms])
    return Atoms(numbers, scaled_positions=fractions, cell=cell, pbc=True, info={"name": code})


def ship_geometries(geometries: dict[str, Atoms]) -> None:
    cells, arrays = {}, {}
    for code, atoms in geometries.items():
        cells[code] = int((atoms.numbers == 14).sum()), atoms.cell.array.round(5).tolist()
        silicon_first = np.argsort(-atoms.numbers, kind="stable")
        arrays[code] = atoms.get_scaled_positions()[silicon_first].astype(np.float32)
    write_model_file(ModelFile(_KIND, cells, arrays), GEOMETRIES_PATH)


def geometry_key(atoms: Atoms) -> str:
    """A checksum of the elements, positions and cell."""
    parts = atoms.numbers, atoms.positions.ravel(), atoms.cell.array.ravel()
    return hashlib.sha256(np.concatenate(parts).tobytes()).hexdigest()


@cache
def _shipped() -> ModelFile:
    return read_model_file(GEOMETRIES_PATH, _KIND)
