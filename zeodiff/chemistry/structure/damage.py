"""Tell a file that has lost atoms from a framework that really is interrupted.

An empty tetrahedron of oxygen is a silanol nest or a lost T atom, and geometry cannot say which.
So a nest has to show its hydrogen, unless the whole net is a known one such as -SVR.
"""

from itertools import chain, combinations

import numpy as np
from ase import Atoms
from scipy.spatial.distance import pdist

from zeodiff.chemistry.structure.average import FULL_OCCUPANCY
from zeodiff.chemistry.structure.bare import LONGEST_BOND_A, OXYGEN, SILICON, t_o_bonds
from zeodiff.chemistry.structure.periodic import Pairs, pairs_within
from zeodiff.errors import InputError

O_H_BOND_A = 1.25
SHORTEST_EDGE_A, LONGEST_EDGE_A = 2.2, 3.2  # Of a tetrahedron: 2.4 Å for boron, 3.1 Å for zinc.
LIGANDS = ("O", "S", "Se", "F", "Cl", "N", "C")


def check_no_lost_atoms(atoms: Atoms, framework: Atoms) -> None:
    """`framework` is the bare framework of `atoms`."""
    atoms = atoms.copy()
    atoms.set_cell(framework.cell, scale_atoms=True)  # A sulfide's framework has shrunk.
    bonds = t_o_bonds(framework)
    terminals = framework[np.bincount(bonds.second, minlength=len(framework)) == 1]
    _check_no_lost_t_atom(atoms, framework, terminals)
    _check_no_lost_oxygen(atoms, framework, bonds)


def _check_no_lost_t_atom(atoms: Atoms, framework: Atoms, terminals: Atoms) -> None:
    anions = atoms[np.isin(atoms.get_chemical_symbols(), list(LONGEST_BOND_A))]
    is_bare = (
        (anions.arrays.get("hydrogens", 0) == 0)
        & (anions.arrays.get("occupancy", 1) >= FULL_OCCUPANCY)
        & (_neighbour_counts(anions, atoms[atoms.numbers == 1], O_H_BOND_A) == 0)
    )
    # Oxygen between two lost T atoms is no longer part of the framework, but is still in the file.
    is_loose = _neighbour_counts(anions, framework[framework.numbers == OXYGEN], 1.0) == 0
    is_terminal = _neighbour_counts(anions, terminals, 1.0) > 0
    chosen = is_bare & (is_loose | is_terminal)
    positions, is_terminal = anions.positions[chosen], is_terminal[chosen]
    edges = pairs_within(positions, framework.cell.array, LONGEST_EDGE_A)
    edges = edges[edges.distances > SHORTEST_EDGE_A]
    for corner in np.flatnonzero(is_terminal):
        around = edges[edges.first == corner]
        # Three terminal oxygens tell as much as four, if the fourth was lost with the T atom.
        terminal = around.vectors[is_terminal[around.second]]
        for others in chain(combinations(around.vectors, 3), combinations(terminal, 2)):
            sides = pdist(others)
            if sides.min() > SHORTEST_EDGE_A and sides.max() < LONGEST_EDGE_A:
                centre = positions[corner] + np.sum(others, axis=0) / (len(others) + 1)
                raise InputError(
                    f"a T atom is missing near {_fractional(centre, framework)}: oxygen atoms "
                    "surround an empty site. Put it back or, if this is a silanol nest, add its "
                    "hydrogen atoms or name its oxygen sites OH1, OH2 and so on"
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
