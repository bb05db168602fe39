"""Fill a cell from its asymmetric unit, whatever names its sites go by."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from ase import Atoms
from ase.data import atomic_numbers
from ase.geometry import cellpar_to_cell

from zeodiff.chemistry.structure.bare import OXYGEN, bare_framework, is_interrupted
from zeodiff.chemistry.structure.limits import MAX_ATOMS, check_crystal
from zeodiff.chemistry.structure.periodic import merge_close
from zeodiff.chemistry.structure.space_groups import keeps_lengths
from zeodiff.errors import InputError

# Rounded coordinates put the images of a special position a little apart.
SAME_SITE_A = 0.1
# Site names that are no element symbol, or not the one that they spell in a zeolite.
SITE_NAMES = {"T": "Si", "Ts": "Si", "Os": "O", "Og": "O", "Ho": "H", "D": "H"}
WATER_NAME = re.compile(r"(?i)w|ow|h2o")
HYDROXYL_NAME = re.compile(r"(?i)o\d*-?h")


@dataclass(frozen=True)
class Site:
    """The element comes from `kind`, where a file has such a column, or else from `label`."""

    label: str
    fractional: np.ndarray
    occupancy: float = 1.0
    kind: str = ""

    @property
    def element(self) -> int:
        return element_of(self.kind) or element_of(self.label)

    @property
    def hydrogens(self) -> int:
        """Two on an oxygen that is named as water, one on a hydroxyl."""
        names = (self.label, self.kind) if self.element == OXYGEN else ()
        return 2 if any(map(WATER_NAME.match, names)) else any(map(HYDROXYL_NAME.match, names))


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
    is_solid = len(angles) == 3 and 2 * angles.max() + 0.1 < angles.sum() < 359.9
    if not (is_solid and 0 < lengths.min() <= lengths.max() < 1e6):
        raise InputError(f"no cell has the lengths and angles {parameters.tolist()}")
    return cellpar_to_cell(parameters)


def fill_cell(
    sites: list[Site],
    cell: np.ndarray,
    settings: Sequence[np.ndarray],
    fallbacks: Sequence[np.ndarray] = (),
) -> Atoms:
    """Apply the symmetry. Of several settings, take the first that makes a framework.

    A fallback counts only if its framework is whole, since wrong symmetry can make an interrupted
    one by chance. The atoms carry the arrays `occupancy` and `hydrogens` of their sites.
    """
    if not any(site.occupancy for site in sites):  # Simulation programs leave the column at zero.
        sites = [replace(site, occupancy=1.0) for site in sites]
    # What names no element is a dummy site or a residual peak.
    sites = [site for site in sites if site.element and site.occupancy > 0]
    if not sites:
        raise InputError("the file lists no atom with an element and coordinates")
    check_crystal(cell, np.array([site.fractional for site in sites]))
    fitting = [setting for setting in settings if keeps_lengths(setting, cell)]
    candidates = fitting + [setting for setting in fallbacks if keeps_lengths(setting, cell)]
    interrupted = []
    for number, setting in enumerate(candidates if len(candidates) > 1 or not fitting else []):
        with suppress(InputError):
            atoms = _expand(sites, cell, setting)
            if not is_interrupted(bare_framework(atoms)):
                return atoms
            if number < len(fitting):
                interrupted.append(atoms)
    if not fitting:
        raise InputError("the cell's lengths and angles do not fit its space group")
    return interrupted[0] if interrupted else _expand(sites, cell, fitting[0])


def _expand(sites: list[Site], cell: np.ndarray, setting: np.ndarray) -> Atoms:
    if (images := len(setting) * len(sites)) > 20 * MAX_ATOMS:
        raise InputError(f"symmetry makes {images:,} atoms; the limit is {MAX_ATOMS:,} in a cell")
    coordinates = np.array([[*site.fractional, 1] for site in sites])
    fractional = np.einsum("oij,sj->soi", setting, coordinates).reshape(-1, 3).round(9) % 1
    kinds = np.repeat([(s.element, s.occupancy, s.hydrogens) for s in sites], len(setting), axis=0)
    # Exact repeats go first, so that the neighbour search has few coincident points.
    distinct = np.sort(np.unique(np.hstack([kinds, fractional]), axis=0, return_index=True)[1])
    fractional, kinds = fractional[distinct], kinds[distinct]
    check_crystal(cell, fractional)
    kind_numbers = np.unique(kinds, axis=0, return_inverse=True)[1].ravel()
    groups, positions = merge_close(fractional @ cell, cell, kind_numbers, SAME_SITE_A, kinds[:, 1])
    numbers, occupancies, hydrogens = kinds[np.unique(groups, return_index=True)[1]].T
    atoms = Atoms(numbers=numbers.astype(int), positions=positions, cell=cell, pbc=True)
    atoms.new_array("occupancy", occupancies)
    atoms.new_array("hydrogens", hydrogens.astype(int))
    return atoms
