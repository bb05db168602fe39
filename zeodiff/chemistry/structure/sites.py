"""Fill a cell from its asymmetric unit, whatever names its sites and space group go by."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import gemmi
import numpy as np
from ase import Atoms
from ase.data import atomic_numbers
from ase.geometry import cellpar_to_cell

from zeodiff.chemistry.structure.bare import (
    MAX_ATOMS,
    OXYGEN,
    bare_framework,
    check_cell,
    is_interrupted,
)
from zeodiff.chemistry.structure.periodic import merge_close
from zeodiff.errors import InputError

# Rounded coordinates put the images of a special position a little apart.
SAME_SITE_A = 0.4
# Site names that are no element symbol, or not the one that they spell in a zeolite.
SITE_NAMES = {"T": "Si", "Os": "O", "Ho": "H", "D": "H"}
WATER_NAME = re.compile(r"(?i)w|ow|h2o")


@dataclass(frozen=True)
class Site:
    name: str
    fractional: np.ndarray
    occupancy: float = 1.0


def element_of(name: str) -> int:
    """The atomic number meant by a site's type or label (`Si4+`, `AL2`, `T1`, `Wat1`), else 0."""
    if WATER_NAME.match(name):
        return OXYGEN
    letters = re.split(r"[^A-Za-z]", name.strip())[0].capitalize()
    for symbol in (letters, letters[:2], letters[:1]):
        if number := atomic_numbers.get(SITE_NAMES.get(symbol, symbol)):
            return number
    return 0


def cell_from(parameters: np.ndarray) -> np.ndarray:
    lengths, angles = parameters[:3], parameters[3:]
    is_solid = angles.sum() < 359.9 and 2 * angles.max() < angles.sum() - 0.1
    if not (is_solid and 0 < lengths.min() <= lengths.max() < 1e6):
        raise InputError(f"no cell has the lengths and angles {parameters.tolist()}")
    return cellpar_to_cell(parameters)


def matrices_of(operations: Iterable[gemmi.Op]) -> np.ndarray:
    """A 3 × 4 matrix for each operation: its rotation, then its translation."""
    return np.array([operation.float_seitz() for operation in operations])[:, :3]


def settings_of(name: str, number: str = "") -> list[np.ndarray]:
    """The operations of each setting that a Hermann-Mauguin name, or else a number, allows."""
    # Programs append the origin or axes: "F d -3 m Z", "R -3 m (hexagonal axes)", "P n n n :2".
    plain = re.sub(r"(?i)\s*(:.*|\([a-z].*|\s[SZHR])$", "", name)
    plain = re.sub(r"[()_]", "", plain)
    # Full symbols such as "F 41/d -3 2/m" name axes that the short ones leave out.
    spellings = [plain, re.sub(r"\s21?/", " ", plain), re.sub(r"\s\d+/", " ", plain)]
    found = (gemmi.find_spacegroup_by_name(text) for text in spellings if text[:1].isalpha())
    table = gemmi.spacegroup_table()
    if named := next(filter(None, found), None):
        # A short monoclinic name leaves the unique axis open, and others the origin.
        groups = [g for g in table if g.hm == named.hm or _short(g.hm) == _short(plain, "")]
    else:
        groups = [g for g in table if str(g.number) in (number, plain)]
    if not groups and (plain or number):
        raise InputError(f"unknown space group {name or number!r}; list its symmetry operations")
    return [matrices_of(group.operations()) for group in groups] or [np.eye(4)[None, :3]]


def fill_cell(sites: list[Site], cell: np.ndarray, settings: list[np.ndarray]) -> Atoms:
    """Apply the symmetry. Of several settings, take the one that makes a framework."""
    # What names no element is a dummy site or a residual peak.
    sites = [site for site in sites if element_of(site.name) and site.occupancy > 0]
    if not sites:
        raise InputError("no site names an element and has an occupancy above zero")
    if not all((np.abs(site.fractional) < 1e6).all() for site in sites):
        raise InputError("some atoms have coordinates that are not numbers, or far out of the cell")
    check_cell(cell, len(sites))
    fitting = [operations for operations in settings if _keeps_lengths(operations, cell)]
    if not fitting:
        raise InputError("the cell's lengths and angles do not fit its space group")
    frameworks = []
    for operations in fitting if len(fitting) > 1 else []:
        with suppress(InputError):
            atoms = _expand(sites, cell, operations)
            if not is_interrupted(bare_framework(atoms)):
                return atoms
            frameworks.append(atoms)
    return frameworks[0] if frameworks else _expand(sites, cell, fitting[0])


def _short(name: str, leaving_out: str = "1") -> str:
    return "".join(part for part in name.lower().split() if part != leaving_out)


def _keeps_lengths(operations: np.ndarray, cell: np.ndarray) -> bool:
    rotations = cell.T @ operations[:, :, :3] @ np.linalg.inv(cell.T)
    return np.allclose(rotations @ rotations.transpose(0, 2, 1), np.eye(3), atol=0.05)


def _expand(sites: list[Site], cell: np.ndarray, operations: np.ndarray) -> Atoms:
    if (images := len(operations) * len(sites)) > 20 * MAX_ATOMS:
        raise InputError(f"symmetry makes {images:,} atoms; the limit is {MAX_ATOMS:,} in a cell")
    coordinates = np.array([[*site.fractional, 1] for site in sites])
    fractional = np.einsum("oij,sj->soi", operations, coordinates).reshape(-1, 3).round(9) % 1
    kinds = np.repeat(
        [(element_of(s.name), s.occupancy, bool(WATER_NAME.match(s.name))) for s in sites],
        len(operations),
        axis=0,
    )
    # Exact repeats go first, so that the neighbour search has few coincident points.
    distinct = np.sort(np.unique(np.hstack([kinds, fractional]), axis=0, return_index=True)[1])
    fractional, numbers, occupancies, is_water = fractional[distinct], *kinds[distinct].T
    check_cell(cell, len(numbers))
    groups, positions = merge_close(fractional @ cell, cell, numbers + is_water / 2, SAME_SITE_A)
    leaders = np.unique(groups, return_index=True)[1]
    atoms = Atoms(numbers=numbers[leaders].astype(int), positions=positions, cell=cell, pbc=True)
    atoms.new_array("occupancy", occupancies[leaders])
    atoms.new_array("is_water", is_water[leaders] > 0)
    return atoms
