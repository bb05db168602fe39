"""From a crystal as it was refined or simulated to its bare, all-silica framework."""

from contextlib import suppress

import numpy as np
from ase import Atoms

from zeodiff.chemistry.structure.average import (
    T_OR_CATION,
    USUAL_T_ATOMS,
    AverageSites,
    average_sites,
    disorder_of,
)
from zeodiff.chemistry.structure.limits import check_crystal
from zeodiff.chemistry.structure.periodic import Pairs, pairs_within
from zeodiff.chemistry.structure.tetrahedra import (
    bonds_among,
    no_framework,
    t_t_links,
    tetrahedral_net,
)
from zeodiff.errors import InputError

SILICON, OXYGEN = 14, 8
SI_O_BOND_A = 1.61
# Between a T atom and each kind of bridging anion, in the order in which they are tried.
LONGEST_BOND_A = {"O": 2.1, "S": 2.65, "Se": 2.75}
CONTACT_PER_BOND = 1.15  # This reaches the two long bonds of a stretched octahedron.
CLOSEST_T_ATOMS_A = 2.0


def bare_framework(atoms: Atoms) -> Atoms:
    """The framework alone, every T atom as Si (listed first) and every bridge as O.

    Cations, water and other guests go, and split sites become one. An oxide keeps its cell and
    coordinates. A sulfide or selenide shrinks evenly to silica's bond length. An interrupted
    framework keeps its terminal oxygen; `is_interrupted` tells.
    """
    check_crystal(atoms.cell.array, atoms.positions)
    elements = set(atoms.get_chemical_symbols())
    has_t = not elements.isdisjoint(USUAL_T_ATOMS + T_OR_CATION)
    anions = [anion for anion in LONGEST_BOND_A if anion in elements]
    if not has_t or not anions:
        missing = "oxygen" if has_t else "T atom such as Si, Al or P"
        raise no_framework(f"{atoms.get_chemical_formula(empirical=True)} has no {missing}")
    refusals = []
    for anion in anions:
        try:
            return _ordered_framework(average_sites(atoms, anion), anion)
        except InputError as refusal:
            refusals.append(refusal)
    raise refusals[0]


def t_o_bonds(framework: Atoms) -> Pairs:
    """The bonds of a bare framework, from Si to O."""
    longest_a, is_t = LONGEST_BOND_A["O"], framework.numbers == SILICON
    pairs = pairs_within(framework.positions, framework.cell.array, CONTACT_PER_BOND * longest_a)
    return bonds_among(_to_anions(pairs, is_t), longest_a, is_t)


def is_interrupted(framework: Atoms) -> bool:
    """Whether a bare framework has a T atom with fewer than four T neighbours, so is not SiO2."""
    t_count = int((framework.numbers == SILICON).sum())
    return len(t_t_links(t_o_bonds(framework)).first) < 2 * t_count


def _ordered_framework(sites: AverageSites, anion: str) -> Atoms:
    """Faint sites go. Any disorder is refused, unless it may pass and a whole framework remains."""
    pairs = pairs_within(sites.positions, sites.cell, CONTACT_PER_BOND * LONGEST_BOND_A[anion])
    disorder = disorder_of(sites, _to_anions(pairs, sites.is_t), LONGEST_BOND_A[anion])
    pairs = pairs[~sites.is_faint[pairs.first] & ~sites.is_faint[pairs.second]]
    if disorder is None:
        return _framework(sites, pairs, anion)
    if disorder.may_pass:
        with suppress(InputError):
            if not is_interrupted(framework := _framework(sites, pairs, anion)):
                return framework
    raise InputError(disorder.message)


def _framework(sites: AverageSites, pairs: Pairs, anion: str) -> Atoms:
    overlaps = pairs[~sites.may_expand[pairs.first] & ~sites.may_expand[pairs.second]]
    contacts = _to_anions(pairs, sites.is_t)
    bonds = bonds_among(contacts, LONGEST_BOND_A[anion], sites.is_former)
    _check_no_overlap(overlaps[np.isin(overlaps.first, t_t_links(bonds).first)])
    bonds = _without_cations(bonds, sites.is_former)
    bonds = _without_split_hydroxyls(_without_ligands(bonds, sites.may_expand))
    bonds = tetrahedral_net(bonds, sites.positions, sites.cell, anion)

    t_atoms, bridges = np.unique(bonds.first), np.unique(bonds.second)
    metals = t_atoms[sites.may_expand[t_atoms]]
    contacts = contacts[np.isin(contacts.first, metals) & np.isin(contacts.second, bridges)]
    if (most := np.bincount(contacts.first).max(initial=0)) > 4:
        raise no_framework(f"a T atom has {most} {anion} neighbours")
    scale = 1.0 if anion == "O" else SI_O_BOND_A / bonds.distances.mean()
    return Atoms(
        numbers=[SILICON] * len(t_atoms) + [OXYGEN] * len(bridges),
        positions=scale * sites.positions[np.concatenate([t_atoms, bridges])],
        cell=scale * sites.cell,
        pbc=True,
    )


def _to_anions(pairs: Pairs, is_t: np.ndarray) -> Pairs:
    return pairs[is_t[pairs.first] & ~is_t[pairs.second]]


def _check_no_overlap(t_pairs: Pairs) -> None:
    """This is how disorder shows in a format that has no occupancies."""
    if (closest_a := t_pairs.distances.min(initial=np.inf)) < CLOSEST_T_ATOMS_A:
        raise no_framework(
            f"two T atoms lie {closest_a:.2f} Å apart. Either they are alternatives in a "
            "disordered crystal, which needs an ordered model, or the symmetry or cell is wrong"
        )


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


def _without_split_hydroxyls(bonds: Pairs) -> Pairs:
    """A T atom with three bridges and two terminal anions, as in -HOS, has one in two places."""
    is_terminal = np.bincount(bonds.second)[bonds.second] == 1
    is_split = (np.bincount(bonds.first) == 5) & (np.bincount(bonds.first, is_terminal) == 2)
    keep = np.ones(len(is_terminal), bool)
    for t_atom in np.flatnonzero(is_split):
        both = np.flatnonzero(is_terminal & (bonds.first == t_atom))
        # Choosing by direction treats every cell alike, and so keeps the primitive cell.
        keep[both[np.argmin(bonds.vectors[both] @ (1, 2**0.5, np.pi))]] = False
    return bonds[keep]
