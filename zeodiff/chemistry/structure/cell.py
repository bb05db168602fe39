"""The smallest cell of a framework, and which of its atoms symmetry tells apart."""

import warnings
from dataclasses import dataclass

import numpy as np
import spglib
from ase import Atoms
from ase.geometry import minkowski_reduce
from scipy.spatial import KDTree

# Above the rounding of a CIF's coordinates, and far below any real distortion.
SYMMETRY_TOLERANCE_A = 0.01
# Spglib takes quadratic time to find that a cell has no symmetry, as in a simulation's snapshot.
LARGE_CELL_ATOMS = 5000


@dataclass(frozen=True)
class ReducedCell:
    """A primitive cell with Si first. Atom i is a symmetry image of atom `representative[i]`."""

    atoms: Atoms
    representative: np.ndarray


def reduce_cell(framework: Atoms) -> ReducedCell:
    cell = minkowski_reduce(framework.cell.array)[0]
    whole = (cell, framework.positions @ np.linalg.inv(cell) % 1, framework.numbers)
    if len(framework) > LARGE_CELL_ATOMS and not _may_repeat(whole[1], cell):
        atoms = Atoms(framework.numbers, whole[1] @ cell, cell=cell, pbc=True)
        return ReducedCell(atoms[np.argsort(-atoms.numbers, kind="stable")], np.arange(len(atoms)))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # About how spglib reports failure.
        primitive = spglib.standardize_cell(
            whole, to_primitive=True, no_idealize=True, symprec=SYMMETRY_TOLERANCE_A
        )
        cell, fractional, numbers = primitive or whole
        order = np.argsort(-np.asarray(numbers), kind="stable")
        fractional, numbers = np.asarray(fractional)[order], np.asarray(numbers)[order]
        symmetry = spglib.get_symmetry_dataset(
            (cell, fractional.tolist(), numbers.tolist()), symprec=SYMMETRY_TOLERANCE_A
        )
    atoms = Atoms(numbers, fractional @ cell, cell=minkowski_reduce(cell)[0], pbc=True)
    atoms.wrap()
    representative = symmetry.equivalent_atoms if symmetry else np.arange(len(atoms))
    return ReducedCell(atoms, np.asarray(representative, dtype=int))


def _may_repeat(fractional: np.ndarray, cell: np.ndarray) -> bool:
    """Whether some shift within the cell takes each of a sample of atoms onto another atom."""
    tree = KDTree(fractional % 1, boxsize=1)
    shifts = fractional[1:] - fractional[0]
    for atom in fractional[:: len(fractional) // 50]:
        misses = atom + shifts - fractional[tree.query(atom + shifts)[1]]
        misses_a = np.linalg.norm((misses - misses.round()) @ cell, axis=1)
        shifts = shifts[misses_a < 2 * SYMMETRY_TOLERANCE_A]
    return len(shifts) > 0
