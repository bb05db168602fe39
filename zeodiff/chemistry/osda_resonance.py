"""The ways to draw a delocalised positive charge, found in bounded time.

RDKit's ResonanceMolSupplier tries every arrangement of electrons before it applies its cap, which
takes minutes on a porphyrin and cannot be interrupted. Here the charges are placed first. The
double bonds then follow as a perfect matching of the atoms that need one, in polynomial time.
"""

from itertools import combinations, islice, product
from typing import Any, NamedTuple

from rdkit import Chem

_MAX_FORMS = 256
# A large molecule is tried in fewer forms, so that forms × atoms stays below this.
_ATOM_BUDGET = 16_000
_CATION = Chem.MolFromSmarts("[#6,#7,#8,#16;+1;!X4;!$(*~[-])]")
_LONE_PAIR = Chem.MolFromSmarts("[$([#7X3]),$([#8X2]),$([#16X2]);+0]")
# Allenes, sulfonyls and the like keep their double bonds where they are.
_MOBILE_DOUBLE_BOND = Chem.MolFromSmarts("[!$(*(=*)=*)]=[!$(*(=*)=*)]")


class _Drawing(NamedTuple):
    """One conjugated group, by atom numbers."""

    atoms: set[int]
    charged: set[int]
    double_bonds: set[tuple[int, int]]


def resonance_forms(molecule: Chem.Mol) -> list[Chem.Mol]:
    """The molecule with its positive charges in each place that they can take.

    The list does not depend on which form was given, even where it is cut short.
    """
    if not molecule.HasSubstructMatch(_CATION):
        return [molecule]
    import networkx as nx  # slow to import, and most OSDAs have no use for it

    mol = _in_skeleton_order(molecule)
    Chem.Kekulize(mol, clearAromaticFlags=True)
    paired = _matching(mol, _MOBILE_DOUBLE_BOND)
    cations = {n for n in _matching(mol, _CATION) if (n in paired) != _is_carbon(mol, n)}
    members = paired | cations | _matching(mol, _LONE_PAIR)
    bonds = sorted(
        sorted(ends)
        for bond in mol.GetBonds()
        if (ends := {bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()}) <= members
        and (bond.GetIsConjugated() or ends & cations)
    )
    graph = nx.Graph(map(tuple, bonds))
    limit = min(_MAX_FORMS, _ATOM_BUDGET // mol.GetNumAtoms())
    choices = [
        _drawings(mol, [bond for bond in bonds if bond[0] in group], paired, cations, limit)
        for group in nx.connected_components(graph)
        if group & cations
    ]
    return [_redrawn(mol, choice) for choice in islice(product(*filter(None, choices)), limit)]


def _matching(mol: Chem.Mol, pattern: Chem.Mol) -> set[int]:
    return {atom for match in mol.GetSubstructMatches(pattern) for atom in match}


def _is_carbon(mol: Chem.Mol, atom: int) -> bool:
    return bool(mol.GetAtomWithIdx(atom).GetAtomicNum() == 6)


def _in_skeleton_order(molecule: Chem.Mol) -> Chem.Mol:
    """Atoms numbered by elements, hydrogens and neighbours alone, which all forms share."""
    mol = Chem.Mol(molecule)
    for atom in mol.GetAtoms():
        atom.SetNumExplicitHs(atom.GetTotalNumHs())
        atom.SetNoImplicit(True)
    skeleton = Chem.Mol(mol)
    for atom in skeleton.GetAtoms():
        atom.SetFormalCharge(0)
        atom.SetIsAromatic(False)
    for bond in skeleton.GetBonds():
        bond.SetBondType(Chem.BondType.SINGLE)
        bond.SetIsAromatic(False)
    skeleton.UpdatePropertyCache(strict=False)
    ranks = list(Chem.CanonicalRankAtoms(skeleton))
    return Chem.RenumberAtoms(mol, sorted(range(len(ranks)), key=ranks.__getitem__))


def _drawings(
    mol: Chem.Mol, bonds: list[Any], paired: set[int], cations: set[int], limit: int
) -> list[_Drawing]:
    import networkx as nx

    atoms = {atom for bond in bonds for atom in bond}
    # A charge gives a heteroatom a double bond, and takes a carbon's away.
    paired_if_neutral = (paired ^ cations) & atoms
    carbons = {atom for atom in atoms if _is_carbon(mol, atom)}
    # Carbon holds a charge only where no heteroatom can, as in tropylium.
    for sites in (atoms - paired_if_neutral, carbons):
        found = []
        for charged in map(set, islice(combinations(sorted(sites), len(cations & atoms)), limit)):
            needy = paired_if_neutral ^ charged
            graph = nx.Graph((a, b) for a, b in bonds if {a, b} <= needy)
            if 2 * len(pairs := nx.max_weight_matching(graph)) == len(needy):
                found.append(_Drawing(atoms, charged, pairs))
        if found:
            return found
    return []


def _redrawn(mol: Chem.Mol, drawings: tuple[_Drawing, ...]) -> Chem.Mol:
    form = Chem.RWMol(mol)
    cations = _matching(mol, _CATION)
    for atoms, charged, double_bonds in drawings:
        for number in atoms:
            atom = form.GetAtomWithIdx(number)
            if number in cations | charged:
                atom.SetFormalCharge(int(number in charged))
            for bond in atom.GetBonds():
                if bond.GetOtherAtomIdx(number) in atoms:
                    bond.SetBondType(Chem.BondType.SINGLE)
        for ends in double_bonds:
            form.GetBondBetweenAtoms(*ends).SetBondType(Chem.BondType.DOUBLE)
    Chem.SanitizeMol(form)
    return form.GetMol()
