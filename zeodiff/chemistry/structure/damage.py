"""Tell a file that has lost atoms from a framework that really is interrupted.

An empty tetrahedron of oxygen is a silanol nest or a lost T atom, and geometry cannot say which.
So a nest has to show its hydrogen, unless the whole net is a known one such as -SVR.
"""

from itertools import combinations

import numpy as np
from ase import Atoms

from zeodiff.chemistry.structure.average import FULL_OCCUPANCY
from zeodiff.chemistry.structure.bare import LONGEST_BOND_A, OXYGEN, SILICON, t_o_bonds
from zeodiff.chemistry.structure.periodic import Pairs, pairs_within
from zeodiff.errors import InputError

O_H_BOND_A = 1.25
TETRAHEDRON_EDGE_A = (2.2, 3.2)  # Boron's are 2.4 Å long and zinc's 3.1 Å.
LIGANDS = ("O", "S", "Se", "F", "Cl", "N", "C")


def check_no_lost_atoms(atoms: Atoms, framework: Atoms) -> None:
    """`framework` is the bare framework of `atoms`."""
    atoms = atoms.copy()
    atoms.set_cell(framework.cell, scale_atoms=True)  # A sulfide's framework has shrunk.
    bonds = t_o_bonds(framework)
    _check_no_lost_t_atom(atoms, framework, bonds)
    _check_no_lost_oxygen(atoms, framework, bonds)


def _check_no_lost_t_atom(atoms: Atoms, framework: Atoms, bonds: Pairs) -> None:
    links = np.bincount(bonds.second, minlength=len(framework))
    anions = atoms[np.isin(atoms.get_chemical_symbols(), list(LONGEST_BOND_A))]
    is_bare = (
        (anions.arrays.get("hydrogens", 0) == 0)
        & (anions.arrays.get("occupancy", 1) >= FULL_OCCUPANCY)
        & (_neighbour_counts(anions, atoms[atoms.numbers == 1], O_H_BOND_A) == 0)
    )
    # Oxygen between two lost T atoms is no longer part of the framework, but is still in the file.
    is_loose = _neighbour_counts(anions, framework[framework.numbers == OXYGEN], 1.0) == 0
    is_terminal = _neighbour_counts(anions, framework[links == 1], 1.0) > 0
    chosen = is_bare & (is_loose | is_terminal)
    positions = anions.positions[chosen]
    edges = pairs_within(positions, framework.cell.array, TETRAHEDRON_EDGE_A[1])
    edges = edges[edges.distances > TETRAHEDRON_EDGE_A[0]]
    for corner in np.flatnonzero(is_terminal[chosen]):
        for face in map(np.array, combinations(edges.vectors[edges.first == corner], 3)):
            sides = np.linalg.norm(face - face[[1, 2, 0]], axis=1)
            if TETRAHEDRON_EDGE_A[0] < sides.min() and sides.max() < TETRAHEDRON_EDGE_A[1]:
                centre = _fractional(positions[corner] + face.sum(axis=0) / 4, framework)
                raise InputError(
                    f"a T atom is missing at {centre}: four oxygen atoms surround an empty site. "
                    "Put it back or, if this is a silanol nest, add its hydrogen atoms or name "
                    "its oxygen sites OH1, OH2 and so on"
                )


def _check_no_lost_oxygen(atoms: Atoms, framework: Atoms, bonds: Pairs) -> None:
    """A T atom with under four oxygens is whole if it is boron, or has another ligand such as F."""
    is_short = np.bincount(bonds.first, minlength=len(framework)) < 4
    short = framework[is_short & (framework.numbers == SILICON)]
    ligands = atoms[np.isin(atoms.get_chemical_symbols(), LIGANDS)]
    is_whole = _neighbour_counts(short, ligands, LONGEST_BOND_A["O"]) >= 4
    is_whole |= _neighbour_counts(short, atoms[atoms.symbols == "B"], 0.5) > 0
    if not is_whole.all():
        raise InputError(
            f"atoms are missing: the T atom at {_fractional(short.positions[~is_whole][0], short)} "
            "has fewer than four oxygen neighbours. Put them back or, if the framework is "
            "interrupted there, add its terminal oxygen"
        )


def _neighbour_counts(centres: Atoms, others: Atoms, within_a: float) -> np.ndarray:
    positions = np.vstack([centres.positions, others.positions])
    pairs = pairs_within(positions, centres.cell.array, within_a)
    counts = np.bincount(pairs.first[pairs.second >= len(centres)], minlength=len(positions))
    return counts[: len(centres)]


def _fractional(position: np.ndarray, crystal: Atoms) -> str:
    x, y, z = crystal.cell.scaled_positions(position).round(3) % 1
    return f"({x:.3f}, {y:.3f}, {z:.3f})"
