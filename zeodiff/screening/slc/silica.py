"""A structure as the potential sees it: silicons, oxygen shells, oxygen cores, and bonds."""

from dataclasses import dataclass

import numpy as np
from ase import Atoms

from zeodiff.errors import InputError
from zeodiff.screening.slc.neighbours import find_neighbours
from zeodiff.screening.slc.parameters import BOND_CUTOFF_A


class RelaxationError(InputError):
    """The structure has no SLC energy, or no minimum was found. The text says why."""


@dataclass(frozen=True)
class Silica:
    """`positions` lists n silicons, 2n shells, then those shells' 2n cores.

    Silicon i is bonded to the particles `bonded[i]`, moved by `bond_shifts[i]` cell vectors.
    """

    positions: np.ndarray
    cell: np.ndarray
    bonded: np.ndarray
    bond_shifts: np.ndarray

    @classmethod
    def from_atoms(cls, atoms: Atoms) -> "Silica":
        """Find the bonds that the potential bends, and put each shell on its core."""
        check_formula(atoms)
        cell = np.array(atoms.cell)
        wrapped = atoms.positions - np.floor(atoms.positions @ np.linalg.inv(cell)) @ cell
        silicons, oxygens = wrapped[atoms.numbers == 14], wrapped[atoms.numbers == 8]
        bonds = find_neighbours(silicons, oxygens, cell, BOND_CUTOFF_A)
        oxygen_counts = np.bincount(bonds.partners, minlength=len(oxygens))
        check_four_connected(np.diff(bonds.starts), oxygen_counts)
        return cls(
            np.concatenate([silicons, oxygens, oxygens]),
            cell,
            bonds.partners.astype(np.int64).reshape(-1, 4) + len(silicons),
            bonds.shifts[bonds.images].reshape(-1, 4, 3),
        )

    @property
    def t_atoms(self) -> int:
        return len(self.bonded)

    @property
    def shells(self) -> slice:
        return slice(self.t_atoms, 3 * self.t_atoms)

    @property
    def cores(self) -> slice:
        return slice(3 * self.t_atoms, None)

    @property
    def volume_a3(self) -> float:
        return abs(float(np.linalg.det(self.cell)))

    def bond_vectors(self) -> np.ndarray:
        """From each silicon to its four shells."""
        ends = self.positions[self.bonded] + self.bond_shifts @ self.cell
        return ends - self.positions[: self.t_atoms, None]

    def to_atoms(self) -> Atoms:
        """The nuclei, silicons first."""
        return Atoms(
            numbers=np.repeat([14, 8], [self.t_atoms, 2 * self.t_atoms]),
            positions=np.concatenate([self.positions[: self.t_atoms], self.positions[self.cores]]),
            cell=self.cell,
            pbc=True,
        )


def check_four_connected(bonds_of_silicons: np.ndarray, bonds_of_oxygens: np.ndarray) -> None:
    odd_silicons, odd_oxygens = (bonds_of_silicons != 4).sum(), (bonds_of_oxygens != 2).sum()
    if odd_silicons or odd_oxygens:
        raise RelaxationError(
            f"not a four-connected framework: {odd_silicons} Si do not have four O, and "
            f"{odd_oxygens} O do not have two Si"
        )


def check_formula(atoms: Atoms) -> None:
    """Refuse anything but a crystal of SiO2, at a density that silica can have."""
    silicons = np.count_nonzero(atoms.numbers == 14)
    oxygens = np.count_nonzero(atoms.numbers == 8)
    if silicons == 0 or oxygens != 2 * silicons or len(atoms) != 3 * silicons:
        raise RelaxationError(
            f"{atoms.get_chemical_formula() or 'an empty cell'} is not SiO2: the SLC potential "
            "needs an all-silica framework that is not interrupted"
        )
    if not (np.isfinite(atoms.positions).all() and np.isfinite(atoms.cell).all()):
        raise RelaxationError("a coordinate or a cell length is not a number")
    if atoms.cell.rank < 3:
        raise RelaxationError("the structure has no cell that is periodic in three directions")
    volume_a3_si = atoms.cell.volume / silicons
    if not 15 < volume_a3_si < 1000:
        raise RelaxationError(
            f"{volume_a3_si:.3g} Å³ per Si is no framework's volume: are the lengths in ångström?"
        )
