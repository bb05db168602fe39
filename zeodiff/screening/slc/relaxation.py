"""Take a silica framework to a minimum of the potential."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
import spglib
from ase import Atoms
from ase.geometry import minkowski_reduce
from scipy.spatial import KDTree

from zeodiff.chemistry.structure.bare import SI_O_BOND_A
from zeodiff.errors import InputError
from zeodiff.screening.slc.minimiser import Minimum, minimise, relax_shells
from zeodiff.screening.slc.parameters import KJ_MOL_PER_EV
from zeodiff.screening.slc.silica import RelaxationError, Silica, check_formula
from zeodiff.screening.slc.surface import Mode
from zeodiff.screening.slc.symmetry import Symmetry
from zeodiff.screening.slc.tetrahedra import Tetrahedra

# The Hessian is dense: at this size it and its factor take 4 GB.
MAX_T_ATOMS = 1500
_UNMOVED_A = 0.01
# Bonds that agree this well are taken to be equal by symmetry, until that proves unstable.
_SYMMETRIC_A = 0.01


@dataclass(frozen=True)
class Relaxed:
    """`atoms` is a reduced primitive cell, without shells. `steps` counts force evaluations.

    Symmetry makes atom i equal to atom `representative[i]`.
    """

    atoms: Atoms
    energy_kj_mol_si: float
    volume_a3_si: float
    status: str
    steps: int
    representative: np.ndarray


def relax(atoms: Atoms, mode: Mode = "pressure") -> Relaxed:
    """Relax an all-silica framework: everything, all but the cell, or the oxygen shells only.

    The first two end at a true local minimum of the primitive cell, never on a saddle point, and
    move a structure that is already at one only by its rounding errors. Where constant pressure
    fails, the relaxation starts again at constant volume. `status` says which of these happened.
    """
    if mode not in get_args(Mode):
        raise InputError(f"mode is {mode!r}, but must be one of {', '.join(get_args(Mode))}")
    cell = primitive_cell(atoms, tolerance_a=1e-4 if mode == "shells" else 0.01)
    if mode == "shells":
        return _result(atoms, relax_shells(Silica.from_atoms(cell)), "shells only")
    given = Tetrahedra.from_atoms(cell)
    start, symmetry = given.symmetrised(_SYMMETRIC_A)
    if mode == "pressure":
        start = _scaled_to_silica(start)
        with suppress(RelaxationError):
            minimum = _relax_geometry(start, mode, symmetry)
            return _result(atoms, minimum, _status(given, minimum.silica))
    return _result(atoms, _relax_geometry(start, "volume", symmetry), "constant volume")


def relax_net(atoms: Atoms) -> Relaxed:
    """The minimum that belongs to an all-silica framework's net, in the net's own smallest cell.

    The start is the framework's mean over every symmetry that its net allows. That undoes what
    guests, heat or another program did to it, so other files of the net go down the same way.
    Where that start fails, the framework is relaxed from less symmetry, and at last as it stands.
    """
    given = Tetrahedra.from_atoms(atoms)
    primitive = given.primitive()
    _check_size(len(primitive.centres))
    for within_a in (np.inf, _SYMMETRIC_A):
        start, symmetry = primitive.symmetrised(within_a)
        with suppress(RelaxationError):
            minimum = _relax_geometry(_scaled_to_silica(start), "pressure", symmetry)
            return _result(atoms, minimum, _status(given, minimum.silica))
    return relax(atoms)


def primitive_cell(atoms: Atoms, tolerance_a: float) -> Atoms:
    """The smallest and least skewed cell of the same crystal, with the silicons first."""
    check_formula(atoms)
    whole = (atoms.cell[:], atoms.get_scaled_positions(wrap=False), atoms.numbers)
    if len(atoms) > 3 * MAX_T_ATOMS:  # spglib is slow to find that a large cell has no repeats
        _check_size(len(atoms) // 3 // _possible_translations(atoms, tolerance_a))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # about how spglib reports failure
        found = spglib.standardize_cell(
            whole, to_primitive=True, no_idealize=True, symprec=tolerance_a
        )
    lattice, fractions, numbers = map(np.asarray, found or whole)
    _check_size(len(numbers) // 3)
    order = np.argsort(-numbers, kind="stable")
    reduced = np.array(minkowski_reduce(lattice)[0])
    fractions = fractions[order] @ lattice @ np.linalg.inv(reduced)
    return Atoms(numbers=numbers[order], scaled_positions=fractions % 1, cell=reduced, pbc=True)


def _check_size(t_atoms: int) -> None:
    if t_atoms > MAX_T_ATOMS:
        raise RelaxationError(
            f"the primitive cell has at least {t_atoms} T atoms, and the limit is {MAX_T_ATOMS}"
        )


def _possible_translations(atoms: Atoms, tolerance_a: float) -> int:
    """How many shifts put each of a few atoms on an atom: a quick bound on a cell's repeats."""
    fractions = atoms.get_scaled_positions()
    tolerance = 2 * tolerance_a * np.linalg.norm(np.linalg.inv(atoms.cell[:]), 2)
    sites = KDTree(fractions, boxsize=1)
    shifts = fractions - fractions[0]
    for probe in fractions[:: len(fractions) // 7 + 1]:
        shifts = shifts[sites.query(probe + shifts)[0] < tolerance]
    return len(shifts)


def _scaled_to_silica(silica: Silica) -> Silica:
    """Rescale a framework whose bonds are another element's length, such as Ge-O."""
    scale = SI_O_BOND_A / np.linalg.norm(silica.bond_vectors(), axis=2).mean()
    if abs(scale - 1) < 0.03:
        return silica
    return replace(silica, positions=silica.positions * scale, cell=silica.cell * scale)


def _relax_geometry(start: Silica, mode: Mode, symmetry: Symmetry) -> Minimum:
    minimum = minimise(start, mode, symmetry)
    Silica.from_atoms(minimum.silica.to_atoms())  # raises unless it is still four-connected
    return minimum


def _status(before: Tetrahedra, after: Silica) -> str:
    """Compared by distances, which are the same in any cell and for a mirror image."""
    repeats = len(before.centres) // after.t_atoms
    bridges = after.bond_vectors().reshape(-1, 3)[np.argsort(after.bonded, axis=None)]
    links_a = np.linalg.norm(bridges[::2] - bridges[1::2], axis=1).repeat(2 * repeats)
    gaps_a = np.sort(np.linalg.norm(before.links, axis=1)) - np.sort(links_a)
    growth = after.volume_a3 * repeats / abs(np.linalg.det(before.cell))
    unmoved = abs(gaps_a).max() < _UNMOVED_A and abs(growth - 1) < 0.002
    return "already at a minimum" if unmoved else "relaxed"


def _result(given: Atoms, minimum: Minimum, status: str) -> Relaxed:
    silica = minimum.silica
    relaxed = silica.to_atoms()
    relaxed.info = dict(given.info)
    return Relaxed(
        relaxed,
        minimum.energy_ev * KJ_MOL_PER_EV / silica.t_atoms,
        silica.volume_a3 / silica.t_atoms,
        status,
        minimum.evaluations,
        minimum.symmetry.representative[: len(relaxed)],
    )
