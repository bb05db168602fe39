"""The sites of a refinement, which averages over cells: shared, split or partly occupied."""

from dataclasses import dataclass

import numpy as np
from ase import Atoms

from zeodiff.chemistry.structure.periodic import Pairs, merge_close

USUAL_T_ATOMS = ("Si", "Al", "P", "Ge", "Ga", "B", "Be", "As")
NEVER_CATIONS = ("Si", "P", "Ge")
# These may sit in the framework or beside it, so their surroundings decide.
T_OR_CATION = (
    *("Ti", "V", "Cr", "Mn", "Fe", "Co", "Ni", "Cu", "Zn", "Mg", "Li"),
    *("Sn", "Zr", "In", "Hf", "Nb", "Ta"),
)
SPLIT_SITE_A = 1.1
FAINT_OCCUPANCY = 0.2
FULL_OCCUPANCY = 0.75  # Refined occupancies of ordered T sites scatter well below one.


@dataclass(frozen=True)
class AverageSites:
    """Possible T sites and anions. `occupancy` adds up all the atoms that share or split a site.

    `is_former` sites are T atoms whatever surrounds them. `may_expand` ones can take more ligands.
    """

    cell: np.ndarray
    positions: np.ndarray
    occupancy: np.ndarray
    is_t: np.ndarray
    is_former: np.ndarray
    is_never_cation: np.ndarray
    may_expand: np.ndarray

    @property
    def is_faint(self) -> np.ndarray:
        return self.occupancy < FAINT_OCCUPANCY


@dataclass(frozen=True)
class Disorder:
    """It `may_pass` if it is faint, as from stacking faults, or the same on every T site."""

    may_pass: bool
    message: str


def average_sites(atoms: Atoms, anion: str) -> AverageSites:
    symbols = np.array(atoms.get_chemical_symbols())
    is_t = np.isin(symbols, USUAL_T_ATOMS + T_OR_CATION)
    is_water = atoms.arrays.get("hydrogens", np.zeros(len(atoms))) == 2
    chosen = is_t | (symbols == anion) & ~is_water
    shares = atoms.arrays.get("occupancy", np.ones(len(atoms)))[chosen]
    cell = atoms.cell.array
    groups, positions = merge_close(
        atoms.positions[chosen], cell, is_t[chosen], SPLIT_SITE_A, weights=shares
    )

    def holds(*elements: str) -> np.ndarray:
        return np.bincount(groups, np.isin(symbols[chosen], elements)) > 0

    occupancy, is_never_cation = np.bincount(groups, shares), holds(*NEVER_CATIONS)
    return AverageSites(
        cell,
        positions,
        occupancy,
        is_t=~holds(anion),
        # Extra-framework Al fills a part of its site.
        is_former=is_never_cation | holds(*USUAL_T_ATOMS) & (occupancy >= FULL_OCCUPANCY),
        is_never_cation=is_never_cation,
        may_expand=~holds("Si", "P"),
    )


def disorder_of(sites: AverageSites, contacts: Pairs, longest_bond_a: float) -> Disorder | None:
    """Partly occupied sites of Si, P or Ge that share anions with others, so are no guests."""
    bonds = contacts[contacts.distances < longest_bond_a]
    is_shared = np.bincount(bonds.second)[bonds.second] > 1
    is_linked = np.bincount(bonds.first, is_shared, len(sites.positions)) >= 2
    occupancies = sites.occupancy[sites.is_never_cation & is_linked]
    if len(partial := occupancies[occupancies < FULL_OCCUPANCY]) == 0:
        return None
    low, high = f"{partial.min():.0%}", f"{partial.max():.0%}"
    return Disorder(
        may_pass=partial.max() < FAINT_OCCUPANCY or partial.min() > 0.9 * occupancies.max(),
        message=f"the framework is disordered: {len(partial)} T sites in the cell are only "
        f"{low if low == high else f'{low} to {high}'} occupied, so it is an average of several "
        "structures. Give an ordered model of one of them, or its framework code",
    )
