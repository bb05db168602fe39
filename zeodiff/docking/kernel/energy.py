"""The energy of guests in a host, and its gradient."""

import numpy as np

from zeodiff.docking.kernel.arrays import Contacts, Field, Molecule
from zeodiff.docking.kernel.bonded import bends, inversions, stretches, twists
from zeodiff.docking.kernel.grids import host_terms
from zeodiff.docking.kernel.lanes import hot
from zeodiff.docking.kernel.pairs import pair_terms
from zeodiff.docking.kernel.vectors import row, vector


@hot
def evaluate(
    molecule: Molecule,
    field: Field,
    contacts: Contacts,
    poses: np.ndarray,
    gradient: np.ndarray,
    every_term: bool,
) -> float:
    """Without `every_term`, those that no soft motion alters are left out."""
    gradient.fill(0)
    energy = 0.0
    split = molecule.rotor_torsions
    first, end = (split, len(molecule.torsions)) if every_term else (0, split)
    for guest in range(len(poses)):
        pose, slopes = poses[guest], gradient[guest]
        energy += host_terms(molecule, field, pose, slopes)
        energy += twists(molecule, pose, slopes, first, end)
        if every_term or len(molecule.rotors):
            energy += pair_terms(molecule, poses, gradient, guest, guest, vector(0, 0, 0))
        if every_term:
            energy += stretches(molecule, pose, slopes) + bends(molecule, pose, slopes)
            energy += inversions(molecule, pose, slopes)
    for i in range(len(contacts.pairs)):
        a, b = contacts.pairs[i, 0], contacts.pairs[i, 1]
        energy += pair_terms(molecule, poses, gradient, a, b, row(contacts.shifts, i))
    return energy
