"""Average minimum distances (Widdowson et al., MATCH 2022, 87, 529)."""

import numpy as np
from ase import Atoms

from zeodiff.chemistry.structure.periodic import pairs_within


def average_minimum_distances(atoms: Atoms, count: int) -> np.ndarray:
    """The mean distance from an atom to its 1st, 2nd, ... nearest neighbour, in Å."""
    cutoff_a = (3 * count * atoms.cell.volume / len(atoms) / (4 * np.pi)) ** (1 / 3)
    found = np.zeros(len(atoms), dtype=int)
    while found.min() < count:
        cutoff_a *= 1.15
        pairs = pairs_within(atoms.positions, atoms.cell.array, cutoff_a)
        found = np.bincount(pairs.first, minlength=len(atoms))
    distances = pairs.distances
    distances = distances[np.lexsort((distances, pairs.first))]
    starts = np.cumsum(found) - found
    return distances[starts[:, None] + np.arange(count)].mean(axis=0)
