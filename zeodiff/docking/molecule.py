"""From a molecule's bonds to the terms of its force field."""

from itertools import combinations, product

import numpy as np
from rdkit import Chem

from zeodiff.docking import dreiding
from zeodiff.docking.kernel.arrays import Molecule, padded

_Torsion = tuple[tuple[int, ...], tuple[float, float]]
_METAL_BOND_A = 2.7
_COMPLEX_K = 200.0  # kJ/mol/Å², for the springs that hold a complex together


def in_tree_order(mol: Chem.Mol) -> Chem.Mol:
    """Renumbered depth first from its middle, so that the atoms beyond any rotor are a range."""
    steps = Chem.GetDistanceMatrix(mol)
    order: dict[int, None] = {}

    def visit(index: int) -> None:
        order[index] = None
        for neighbour in mol.GetAtomWithIdx(index).GetNeighbors():
            if neighbour.GetIdx() not in order:
                visit(neighbour.GetIdx())

    for index in np.argsort(steps.sum(axis=1), kind="stable").tolist():
        if index not in order:
            visit(index)
    renumbered = Chem.RenumberAtoms(mol, list(order))
    Chem.SanitizeMol(renumbered)
    return renumbered


def force_field(mol: Chem.Mol, positions: np.ndarray) -> Molecule:
    """`mol` has its hydrogens and is in tree order. `positions` gives a complex its shape."""
    atoms, size = list(mol.GetAtoms()), mol.GetNumAtoms()
    elements = np.array([dreiding.element_index(atom) for atom in atoms], np.uint32)
    neighbours = [[other.GetIdx() for other in atom.GetNeighbors()] for atom in atoms]
    steps = Chem.GetDistanceMatrix(mol)
    springs = _complex_springs(elements, positions)
    rotors = [] if springs else _rotors(mol, steps)

    shapes = {atom.GetIdx(): dreiding.shape(atom) for atom in atoms if atom.GetDegree()}
    bonds = dict(springs)
    for bond in mol.GetBonds():
        i, j = sorted((bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()))
        length_a = shapes[i][0] + shapes[j][0] - dreiding.BOND_OVERLAP_A
        bonds[i, j] = dreiding.BOND_K * dreiding.bond_order(bond), length_a
    angles = {
        (i, j, k): _angle_terms(shapes[j][1])
        for j in range(size)
        for i, k in combinations(neighbours[j], 2)
    }
    torsions = _torsions(mol)
    summary = [term for rotor in rotors for term in _summary(torsions, rotor[:2])]
    planars = [
        (centre, *np.roll(around, turn))
        for centre, around in enumerate(neighbours)
        if len(around) == 3 and dreiding.hybrid(atoms[centre]) in "2R"
        for turn in range(3)
    ]

    present, kind = np.unique(elements, return_inverse=True)
    symbols = [dreiding.ELEMENTS[index] for index in present]
    wells = np.array([[dreiding.well(one, other) for other in symbols] for one in symbols])
    depth, contact_a = wells[kind][:, kind].transpose(2, 0, 1)
    is_far = np.triu(steps > 2)
    for i, j in springs:
        is_far[i, j] = False
    heavy = np.flatnonzero(elements != dreiding.ELEMENTS.index("H"))
    return Molecule(
        size=size,
        element=np.pad(elements, (0, padded(size) - size), mode="edge"),
        heavy_atoms=heavy[np.argsort(-steps[heavy].sum(axis=1), kind="stable")].astype(np.uint32),
        depth=_padded_rows(depth),
        own_depth=_padded_rows(depth * is_far),
        inverse_contact2=_padded_rows(contact_a**-2),
        bonds=_indices(list(bonds), 2),
        bond_terms=_constants(list(bonds.values()), 2),
        angles=_indices(list(angles), 3),
        angle_terms=_constants(list(angles.values()), 3),
        torsions=_indices([atoms for atoms, _ in summary + torsions], 5),
        torsion_terms=_constants([terms for _, terms in summary + torsions], 2),
        rotor_torsions=len(summary),
        planars=_indices(planars, 4),
        planar_k=dreiding.PLANAR_K,
        rotors=_indices(rotors, 4).astype(np.int64),
    )


def _angle_terms(degrees: float) -> tuple[float, float, float]:
    if degrees == 180:
        return 0, -1, dreiding.ANGLE_K
    return dreiding.ANGLE_K / np.sin(np.radians(degrees)) ** 2, np.cos(np.radians(degrees)), 0


def _torsions(mol: Chem.Mol) -> list[_Torsion]:
    """A bond's barrier is shared among the torsions about it."""
    terms: list[_Torsion] = []
    for bond in mol.GetBonds():
        j, k = bond.GetBeginAtom(), bond.GetEndAtom()
        before = [atom for atom in j.GetNeighbors() if atom.GetIdx() != k.GetIdx()]
        after = [atom for atom in k.GetNeighbors() if atom.GetIdx() != j.GetIdx()]
        for i, m in product(before, after):
            barrier, n, best = dreiding.torsion(bond, (i, m))
            if barrier and i.GetIdx() != m.GetIdx():
                share = dreiding.KJ_PER_KCAL * barrier / 2 / (len(before) * len(after))
                terms.append(((*(atom.GetIdx() for atom in (i, j, k, m)), n), (share, best)))
    return terms


def _summary(torsions: list[_Torsion], bond: tuple[int, ...]) -> list[_Torsion]:
    """The nine torsions about a bond between two tetrahedral atoms turn as one."""
    about = [term for term in torsions if term[0][1] in bond and term[0][2] in bond]
    if len(about) != 9:
        return about
    atoms, (share, best) = about[0]
    return [(atoms, (9 * share, best))]


def _rotors(mol: Chem.Mol, steps: np.ndarray) -> list[tuple[int, int, int, int]]:
    """Single bonds outside rings with heavy atoms beyond both ends, so not a methyl's."""
    rotors = []
    for bond in mol.GetBonds():
        ends = bond.GetBeginAtom(), bond.GetEndAtom()
        if bond.IsInRing() or bond.GetBondType() != Chem.BondType.SINGLE:
            continue
        if all(sum(other.GetAtomicNum() > 1 for other in end.GetNeighbors()) > 1 for end in ends):
            near, far = sorted(end.GetIdx() for end in ends)
            rotors.append((near, far, far, far + int((steps[far] < steps[near]).sum())))
    return rotors


def _complex_springs(
    elements: np.ndarray, positions: np.ndarray
) -> dict[tuple[int, int], tuple[float, float]]:
    """DREIDING lacks a metal's bonds, so springs keep it and its donors as they were built."""
    metals = np.flatnonzero(elements == dreiding.ELEMENTS.index(dreiding.ANY_METAL))
    if not len(metals):
        return {}
    distances = np.linalg.norm(positions - positions[metals[0]], axis=1)
    distances[elements == dreiding.ELEMENTS.index("H")] = np.inf
    core = np.flatnonzero(distances < max(_METAL_BOND_A, np.sort(distances)[1] + 0.1)).tolist()
    return {
        (i, j): (_COMPLEX_K, float(np.linalg.norm(positions[i] - positions[j])))
        for i, j in combinations(core, 2)
    }


def _padded_rows(square: np.ndarray) -> np.ndarray:
    return np.pad(square, ((0, 0), (0, padded(len(square)) - len(square)))).astype(np.float32, "C")


def _indices(rows: list, width: int) -> np.ndarray:
    """Unsigned, so that compiled code need not test for negative ones."""
    return np.array(rows, np.uint32).reshape(-1, width)


def _constants(rows: list, width: int) -> np.ndarray:
    return np.array(rows, np.float32).reshape(-1, width)
