"""From a crystal as it was refined or simulated to its bare, all-silica framework."""

import numpy as np
from ase import Atoms

from zeodiff.chemistry.structure.periodic import Pairs, dimensionalities, merge_close, pairs_within
from zeodiff.errors import InputError

MAX_ATOMS = 30_000  # The largest known framework, MWF, has 4,320.
SILICON, OXYGEN = 14, 8
SI_O_BOND_A = 1.61
# Between a T atom and each kind of bridging anion, in the order in which they are tried.
LONGEST_BOND_A = {"O": 2.1, "S": 2.65, "Se": 2.75}
CONTACT_PER_BOND = 1.15  # This reaches the two long bonds of a stretched octahedron.
FRAMEWORK_FORMERS = ("Si", "Al", "P", "Ge", "Ga", "B", "Be", "As")
# These may sit in the framework or beside it, so their surroundings decide.
T_OR_CATION = ("Ti", "V", "Cr", "Mn", "Fe", "Co", "Ni", "Cu", "Zn", "Mg", "Li", "Sn", "Zr", "In")
SPLIT_SITE_A = 1.1
SHORTEST_BOND_A = 1.2


def check_size(atom_count: int) -> None:
    if atom_count == 0:
        raise InputError("the structure has no atoms")
    if atom_count > MAX_ATOMS:
        raise InputError(f"the cell holds {atom_count:,} atoms; the limit is {MAX_ATOMS:,}")


def check_cell(cell: np.ndarray, atom_count: int) -> None:
    """Refuse a cell that no crystal has, before a neighbour search spends memory on it."""
    check_size(atom_count)
    volume = abs(np.linalg.det(cell)) if np.isfinite(cell).all() else 0.0
    if volume < 1e-6:
        raise InputError("the structure has no periodic cell; save it as CIF or extended XYZ")
    thinnest_a = 1 / np.linalg.norm(np.linalg.inv(cell), axis=0).max()
    if thinnest_a < 0.5 or not atom_count < volume < 1e8:
        raise InputError(
            f"a cell of {volume:.4g} Å³ and {thinnest_a:.3g} Å across cannot be a crystal of "
            f"{atom_count:,} atoms; are its lengths in ångströms?"
        )


def bare_framework(atoms: Atoms) -> Atoms:
    """The framework alone, every T atom as Si (listed first) and every bridge as O.

    Cations, water and other guests go, and split sites become one. An oxide keeps its cell and
    coordinates. A sulfide or selenide shrinks evenly to silica's bond length. An interrupted
    framework keeps its terminal oxygen; `is_interrupted` tells.
    """
    cell = atoms.cell.array
    check_cell(cell, len(atoms))
    if not (np.abs(atoms.positions) < 1e6).all():
        raise InputError("some atoms have coordinates that are not numbers, or far out of the cell")
    symbols = np.array(atoms.get_chemical_symbols())
    is_t = np.isin(symbols, FRAMEWORK_FORMERS + T_OR_CATION)
    anions = [anion for anion in LONGEST_BOND_A if anion in symbols]
    if not is_t.any() or not anions:
        missing = "oxygen" if is_t.any() else "T atom such as Si, Al or P"
        raise _no_framework(f"{atoms.get_chemical_formula(empirical=True)} has no {missing}")
    refusals = []
    for anion in anions:
        try:
            return _framework_bridged_by(anion, atoms, symbols, is_t)
        except InputError as refusal:
            refusals.append(refusal)
    raise refusals[0]


def t_o_bonds(framework: Atoms) -> Pairs:
    """The bonds of a bare framework, from Si to O."""
    is_t = framework.numbers == SILICON
    return _bonds(framework.positions, framework.cell.array, is_t, LONGEST_BOND_A["O"])


def t_t_links(bonds: Pairs) -> Pairs:
    """One pair of T atoms for each oxygen that bridges two."""
    bonds = bonds[np.argsort(bonds.second, kind="stable")]
    left = np.flatnonzero(bonds.second[:-1] == bonds.second[1:])
    one, other = bonds[left], bonds[left + 1]
    return Pairs(one.first, other.first, one.shifts - other.shifts, one.vectors - other.vectors)


def is_interrupted(framework: Atoms) -> bool:
    """Whether a bare framework has a T atom with fewer than four T neighbours, so is not SiO2."""
    t_count = int((framework.numbers == SILICON).sum())
    return len(t_t_links(t_o_bonds(framework)).first) < 2 * t_count


def _framework_bridged_by(anion: str, atoms: Atoms, symbols: np.ndarray, is_t: np.ndarray) -> Atoms:
    cell = atoms.cell.array
    is_water = atoms.arrays.get("is_water", np.zeros(len(atoms))).astype(bool)
    chosen = is_t | (symbols == anion) & ~is_water
    occupancy = atoms.arrays.get("occupancy", np.ones(len(atoms)))[chosen]
    symbols, is_t = symbols[chosen], is_t[chosen]
    groups, positions = merge_close(atoms.positions[chosen], cell, is_t, SPLIT_SITE_A)

    def per_site(values: np.ndarray) -> np.ndarray:
        return np.bincount(groups, values)

    is_t = per_site(is_t) > 0
    is_former = per_site(np.isin(symbols, FRAMEWORK_FORMERS)) > 0
    is_former &= per_site(occupancy) > 0.45  # Extra-framework Al fills a small part of its site.
    may_expand = per_site(np.isin(symbols, ("Si", "P"))) == 0

    contacts = _bonds(positions, cell, is_t, CONTACT_PER_BOND * LONGEST_BOND_A[anion])
    bonds = contacts[contacts.distances < LONGEST_BOND_A[anion]]
    bonds = _without_cations(bonds, is_former)
    bonds = _without_ligands(bonds, may_expand)
    _check_corner_sharing(bonds, anion)
    bonds = _endless_part(bonds, len(positions), anion)
    _check_tetrahedra(bonds, anion)
    _check_no_missing_bridge(bonds, positions, cell, anion)

    t_atoms, bridges = np.unique(bonds.first), np.unique(bonds.second)
    metals = t_atoms[may_expand[t_atoms]]
    contacts = contacts[np.isin(contacts.first, metals) & np.isin(contacts.second, bridges)]
    if (most := np.bincount(contacts.first).max(initial=0)) > 4:
        raise _no_framework(f"a T atom has {most} {anion} neighbours")
    scale = 1.0 if anion == "O" else SI_O_BOND_A / bonds.distances.mean()
    return Atoms(
        numbers=[SILICON] * len(t_atoms) + [OXYGEN] * len(bridges),
        positions=scale * positions[np.concatenate([t_atoms, bridges])],
        cell=scale * cell,
        pbc=True,
    )


def _bonds(positions: np.ndarray, cell: np.ndarray, is_t: np.ndarray, longest_a: float) -> Pairs:
    pairs = pairs_within(positions, cell, longest_a)
    return pairs[is_t[pairs.first] & ~is_t[pairs.second]]


def _without_cations(bonds: Pairs, is_former: np.ndarray) -> Pairs:
    """A metal is a T atom only if at least three of its anions need it to complete a bridge."""
    count = len(is_former)
    formers = np.bincount(bonds.second, is_former[bonds.first], count)[bonds.second]
    completes = np.bincount(bonds.first, formers == 1, count)
    intrudes = np.bincount(bonds.first, formers >= 2, count)
    return bonds[(is_former | ((completes >= 3) & (intrudes < 2)))[bonds.first]]


def _without_ligands(bonds: Pairs, may_expand: np.ndarray) -> Pairs:
    """Drop the water and hydroxide that make Al or Ga five- or six-coordinate."""
    count = len(may_expand)
    is_expanded = may_expand & (np.bincount(bonds.first, minlength=count) > 4)
    is_needed = np.bincount(bonds.second, ~is_expanded[bonds.first], count) > 0
    return bonds[is_needed[bonds.second]]


def _check_corner_sharing(bonds: Pairs, anion: str) -> None:
    if len(bonds.first) == 0:
        raise _no_framework(f"no T atom is surrounded by three or four {anion} atoms")
    if (shortest_a := bonds.distances.min()) < SHORTEST_BOND_A:
        raise _no_framework(f"a T atom lies {shortest_a:.2f} Å from an {anion} atom")
    if (most := np.bincount(bonds.first).max()) > 4:
        raise _no_framework(f"a T atom has {most} {anion} neighbours")
    if (most := np.bincount(bonds.second).max()) > 2:
        raise _no_framework(f"an {anion} atom joins {most} T atoms")


def _endless_part(bonds: Pairs, count: int, anion: str) -> Pairs:
    links = t_t_links(bonds)
    dimensions = dimensionalities(count, links.first, links.second, links.shifts)
    if dimensions.max() < 3:
        shape = ("separate clusters", "chains", "layers")[dimensions.max()]
        raise _no_framework(f"its T and {anion} atoms form {shape}, not a three-dimensional net")
    return bonds[dimensions[bonds.first] == 3]


def _check_tetrahedra(bonds: Pairs, anion: str) -> None:
    _, t_index, anion_counts = np.unique(bonds.first, return_inverse=True, return_counts=True)
    # The IZA leaves out the terminal oxygen of RON and WEN, on under a third of their T atoms.
    if anion_counts.min() < 2 or (anion_counts < 4).mean() > 1 / 3:
        raise _no_framework(
            f"{(anion_counts < 4).sum()} of its {len(anion_counts)} T atoms have fewer than four "
            f"{anion} neighbours; are atoms or symmetry operations missing?"
        )
    directions = bonds.vectors / bonds.distances[:, None]
    spread = np.zeros((len(anion_counts), 3, 3))
    np.add.at(spread, t_index, directions[:, :, None] * directions[:, None, :])
    # The smallest eigenvalue is 4/3 for a regular tetrahedron and 0 for a square.
    if (np.linalg.eigvalsh(spread[anion_counts == 4])[:, 0] < 0.2).any():
        raise _no_framework(f"a T atom and its four {anion} neighbours lie in a plane")


def _check_no_missing_bridge(
    bonds: Pairs, positions: np.ndarray, cell: np.ndarray, anion: str
) -> None:
    """Two short-handed T atoms at bonding distance mean a lost atom, not an interruption."""
    is_short = np.isin(np.bincount(bonds.first, minlength=len(positions)), (2, 3))
    if is_short.any():
        links = t_t_links(bonds)
        bridged = (is_short[links.first] & is_short[links.second]).sum()
        close = len(pairs_within(positions[is_short], cell, 2.15 * bonds.distances.mean()).first)
        if close > 2 * bridged:
            raise _no_framework(f"the {anion} atom between two neighbouring T atoms is missing")


def _no_framework(cause: str) -> InputError:
    return InputError(f"not a tetrahedral framework: {cause}")
