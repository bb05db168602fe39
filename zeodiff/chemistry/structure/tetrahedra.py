"""Whether bonds from T atoms to anions make a net of corner-sharing tetrahedra."""

import numpy as np

from zeodiff.chemistry.structure.periodic import Pairs, dimensionalities, pairs_within
from zeodiff.errors import InputError

# Five standard deviations under Si-O, when every coordinate has 0.1 Å of noise.
SHORTEST_BOND_A = 0.9
_OCTAHEDRAL_BOND_SHARE = 0.92  # of the longest bond: 1.93 Å for oxygen


def bonds_among(contacts: Pairs, longest_a: float, is_former: np.ndarray) -> Pairs:
    """Which contacts from T atoms to anions are bonds. `is_former` marks those that are no cations.

    No one length decides this in a strained or shaken framework, so counts do too. A contact is no
    bond if both its ends have too many. One past `longest_a` is a bond if both its ends need it.
    """
    distances, count = contacts.distances, len(is_former)
    is_bond, of_former = np.ones(len(distances), bool), is_former[contacts.first]
    at_t = np.bincount(contacts.first[of_former], minlength=count)
    at_anion = np.bincount(contacts.second[of_former], minlength=count)
    is_spare = (at_t[contacts.first] > 4) & (at_anion[contacts.second] > 2)
    close = np.bincount(contacts.first, distances < _OCTAHEDRAL_BOND_SHARE * longest_a, count)
    spare = np.flatnonzero(is_spare & (close[contacts.first] < 6))
    for contact in spare[np.argsort(-distances[spare], kind="stable")]:
        t_atom, anion = contacts.first[contact], contacts.second[contact]
        if at_t[t_atom] > 4 and at_anion[anion] > 2:
            is_bond[contact] = False
            at_t[t_atom] -= 1
            at_anion[anion] -= 1
    is_needed = (at_t[contacts.first] == 4) & (at_anion[contacts.second] == 2)
    return contacts[is_bond & (is_needed | (distances < longest_a))]


def t_t_links(bonds: Pairs) -> Pairs:
    """One pair of T atoms for each anion that bridges two."""
    bonds = bonds[np.argsort(bonds.second, kind="stable")]
    left = np.flatnonzero(bonds.second[:-1] == bonds.second[1:])
    one, other = bonds[left], bonds[left + 1]
    return Pairs(one.first, other.first, one.shifts - other.shifts, one.vectors - other.vectors)


def tetrahedral_net(bonds: Pairs, positions: np.ndarray, cell: np.ndarray, anion: str) -> Pairs:
    """The bonds of the three-dimensional net, without those of loose guests such as phosphate."""
    _check_corner_sharing(bonds, anion)
    bonds = _endless_part(bonds, len(positions), anion)
    links = t_t_links(bonds)
    _check_no_shared_edge(links, anion)
    _check_tetrahedra(bonds, anion)
    _check_no_missing_bridge(bonds, links, positions, cell, anion)
    return bonds


def no_framework(cause: str) -> InputError:
    return InputError(f"not a tetrahedral framework: {cause}")


def _check_corner_sharing(bonds: Pairs, anion: str) -> None:
    if len(bonds.first) == 0:
        raise no_framework(f"no T atom is surrounded by three or four {anion} atoms")
    if (shortest_a := bonds.distances.min()) < SHORTEST_BOND_A:
        raise no_framework(f"a T atom lies {shortest_a:.2f} Å from an {anion} atom")
    if (most := np.bincount(bonds.first).max()) > 4:
        raise no_framework(f"a T atom has {most} {anion} neighbours")
    if (most := np.bincount(bonds.second).max()) > 2:
        raise no_framework(f"an {anion} atom joins {most} T atoms")


def _endless_part(bonds: Pairs, count: int, anion: str) -> Pairs:
    links = t_t_links(bonds)
    dimensions = dimensionalities(count, links.first, links.second, links.shifts)
    if dimensions.max() < 3:
        shape = ("separate clusters", "chains", "layers")[dimensions.max()]
        raise no_framework(f"its T and {anion} atoms form {shape}, not a three-dimensional net")
    return bonds[dimensions[bonds.first] == 3]


def _check_no_shared_edge(links: Pairs, anion: str) -> None:
    forward = np.column_stack([links.first, links.second, links.shifts])
    backward = np.column_stack([links.second, links.first, -links.shifts])
    if len(np.unique(np.vstack([forward, backward]), axis=0)) < 2 * len(forward):
        raise no_framework(
            f"two T atoms share two {anion} atoms, so an edge and not a corner; "
            "are the coordinates right?"
        )


def _check_tetrahedra(bonds: Pairs, anion: str) -> None:
    _, t_index, anion_counts = np.unique(bonds.first, return_inverse=True, return_counts=True)
    # The IZA leaves out the terminal oxygen of RON and WEN, on under a third of their T atoms.
    if anion_counts.min() < 2 or (anion_counts < 4).mean() > 1 / 3:
        raise no_framework(
            f"{(anion_counts < 4).sum()} of its {len(anion_counts)} T atoms have fewer than four "
            f"{anion} neighbours; are atoms or symmetry operations missing?"
        )
    directions = bonds.vectors / bonds.distances[:, None]
    spread = np.zeros((len(anion_counts), 3, 3))
    np.add.at(spread, t_index, directions[:, :, None] * directions[:, None, :])
    # The smallest eigenvalue is 4/3 for a regular tetrahedron and 0 for a square.
    if (np.linalg.eigvalsh(spread[anion_counts == 4])[:, 0] < 0.2).any():
        raise no_framework(f"a T atom and its four {anion} neighbours lie in a plane")


def _check_no_missing_bridge(
    bonds: Pairs, links: Pairs, positions: np.ndarray, cell: np.ndarray, anion: str
) -> None:
    """Two unbridged T atoms at bonding distance mean a lost or moved atom, not an interruption."""
    neighbours = np.bincount(np.r_[links.first, links.second], minlength=len(positions))
    is_short = np.isin(neighbours, (1, 2, 3))
    if is_short.any():
        bridged = (is_short[links.first] & is_short[links.second]).sum()
        close = len(pairs_within(positions[is_short], cell, 2.15 * bonds.distances.mean()).first)
        if close > 2 * bridged:
            raise no_framework(
                f"the {anion} atom between two neighbouring T atoms is missing or misplaced"
            )
