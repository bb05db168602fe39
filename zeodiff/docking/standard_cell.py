"""One setting for each crystal, so that a search does not depend on how its file was written."""

from itertools import product

import numpy as np
from ase import Atoms
from ase.geometry import minkowski_reduce

from zeodiff.chemistry.structure.bare import SILICON
from zeodiff.chemistry.structure.cell import reduce_cell
from zeodiff.errors import InputError

MAX_CELL_A3 = 150_000  # over three times that of the largest known framework
_SMALL_VECTORS = np.array([v for v in product((-1, 0, 1), repeat=3) if any(v)])
_WAVES = np.array(list(product(range(4), range(-3, 4), range(-3, 4))))
# Any fixed numbers without a pattern would do: they only have to tell settings apart.
_WAVE_WEIGHTS = np.exp(1j * np.arange(len(_WAVES)) ** 2)
_ANGLE_WEIGHTS = np.array([[0, 1.0, 1.7], [0, 0, 2.9], [0, 0, 0]])


def primitive_host(framework: Atoms) -> Atoms:
    """The primitive cell, unless it is too large to dock in."""
    atoms = reduce_cell(framework).atoms
    if atoms.cell.volume > MAX_CELL_A3:
        raise InputError(
            f"the primitive cell holds {atoms.cell.volume:,.0f} Å³; "
            f"the limit for docking is {MAX_CELL_A3:,}"
        )
    return atoms


def standard_cell(framework: Atoms) -> Atoms:
    """The reduced primitive cell, in a fixed orientation, origin and order. It keeps its hand."""
    atoms = primitive_host(framework)
    is_si = atoms.numbers == SILICON
    settings = []
    for basis in _reduced_bases(atoms.cell.array):
        fractions = atoms.positions[is_si] @ np.linalg.inv(basis)
        phases = np.exp(2j * np.pi * fractions @ _WAVES.T)
        # A smooth function of the atoms as each silicon sees them, so rounding cannot upset it.
        views = (phases.conj() @ (_WAVE_WEIGHTS * phases.sum(axis=0))).real
        settings.append((views.max(), basis, atoms.positions[is_si][views.argmax()]))
    _, basis, origin = max(settings, key=lambda setting: setting[0])
    # The offset keeps atoms on special positions away from the edges of the rounding.
    fractions = ((atoms.positions - origin) @ np.linalg.inv(basis) + 1e-5).round(4) % 1
    order = np.lexsort((*fractions.T, ~is_si))
    cell = np.linalg.cholesky(basis @ basis.T).round(3)
    return Atoms(atoms.numbers[order], scaled_positions=fractions[order], cell=cell, pbc=True)


def _reduced_bases(cell: np.ndarray) -> np.ndarray:
    """The right-handed bases with the shortest edges, shortest first, and the same angles."""
    reduced = np.array(minkowski_reduce(cell)[0])
    vectors = _SMALL_VECTORS @ reduced
    lengths = np.linalg.norm(vectors, axis=1)
    edges = [
        vectors[abs(lengths - edge) < 0.01] for edge in sorted(np.linalg.norm(reduced, axis=1))
    ]
    bases = np.array(list(product(*edges)))
    bases = bases[np.isclose(np.linalg.det(bases), abs(np.linalg.det(cell)), rtol=1e-3)]
    angles = (bases @ bases.transpose(0, 2, 1) * _ANGLE_WEIGHTS).sum(axis=(1, 2))
    return bases[angles < angles.min() + 0.5]
