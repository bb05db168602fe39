"""The DREIDING force field: Mayo, Olafson and Goddard, J. Phys. Chem. 1990, 94, 8897.

It is used without charges or hydrogen bonds, as in the published binding energies of OSDAs.
"""

from typing import NamedTuple

from rdkit import Chem

KJ_PER_KCAL = 4.184
BOND_K = 700 * KJ_PER_KCAL  # per Å², times the bond's order
ANGLE_K = 100 * KJ_PER_KCAL  # per rad²
PLANAR_K = 40 * KJ_PER_KCAL / 3  # for each of a flat centre's three neighbours
BOND_OVERLAP_A = 0.01

# The distance (Å) and depth (kcal/mol) of the Lennard-Jones well between two like atoms.
_WELLS = {
    "H": (3.195, 0.0152), "C": (3.8983, 0.0951), "N": (3.6621, 0.0774), "O": (3.4046, 0.0957),
    "B": (4.02, 0.095), "F": (3.472, 0.0725), "Si": (4.27, 0.31), "P": (4.15, 0.32),
    "S": (4.03, 0.344), "Cl": (3.9503, 0.2833), "As": (4.15, 0.41), "Se": (4.03, 0.43),
    "Br": (3.95, 0.37), "Sb": (4.35, 0.55), "Te": (4.23, 0.57), "I": (4.15, 0.51),
    "Ca": (3.472, 0.05),
}  # fmt: skip
ELEMENTS = tuple(_WELLS)
# DREIDING has few metals. In a complex the metal is buried, so one set of terms serves for all.
ANY_METAL = "Ca"

# Each type's bond radius (Å) and angle (degrees). 3, 2 and 1 are sp³, sp² and sp; R is resonant.
_SHAPES = {
    "H": (0.33, 180.0), "B3": (0.88, 109.471), "B2": (0.79, 120.0),
    "C3": (0.77, 109.471), "CR": (0.70, 120.0), "C2": (0.67, 120.0), "C1": (0.602, 180.0),
    "N3": (0.702, 106.7), "NR": (0.65, 120.0), "N2": (0.615, 120.0), "N1": (0.556, 180.0),
    "O3": (0.66, 104.51), "OR": (0.66, 120.0), "O2": (0.56, 120.0), "O1": (0.528, 180.0),
    "F": (0.611, 180.0), "Si": (0.937, 109.471), "P": (0.89, 93.3), "S": (1.04, 92.1),
    "Cl": (0.997, 180.0), "As": (1.21, 92.1), "Se": (1.21, 90.6), "Br": (1.167, 180.0),
    "Sb": (1.432, 91.6), "Te": (1.28, 90.3), "I": (1.36, 180.0),
}  # fmt: skip
_TETRAHEDRAL = 109.471
_OXYGEN_GROUP = ("O", "S", "Se", "Te")


class Wall(NamedTuple):
    """Between a guest's atom and a host's: Lennard-Jones, but a parabola inside `soft_a`."""

    depth_kj_mol: float
    contact_a: float
    soft_a: float
    slope_at_soft: float
    stiffness: float
    cutoff_a: float


def element_index(atom: Chem.Atom) -> int:
    return ELEMENTS.index(atom.GetSymbol() if atom.GetSymbol() in _WELLS else ANY_METAL)


def well(one: str, other: str) -> tuple[float, float]:
    """The depth in kJ/mol, and the distance in Å, of the well between two elements."""
    (r1, d1), (r2, d2) = _WELLS[one], _WELLS[other]
    return KJ_PER_KCAL * (d1 * d2) ** 0.5, (r1 + r2) / 2


def hybrid(atom: Chem.Atom) -> str:
    """3, 2, 1 or R."""
    if atom.GetIsAromatic():
        return "R"
    if atom.GetDegree() > 3 or atom.GetSymbol() not in ("B", "C", "N", "O"):
        return "3"
    if atom.GetHybridization() == Chem.HybridizationType.SP:
        return "1"
    if atom.GetHybridization() != Chem.HybridizationType.SP2:
        return "3"
    # Two conjugated bonds, or a lone pair beside a double bond, as in an amide or a guanidinium.
    bonds = atom.GetBonds()
    has_double = any(bond.GetBondType() == Chem.BondType.DOUBLE for bond in bonds)
    conjugated = sum(bond.GetIsConjugated() for bond in bonds)
    return "R" if conjugated > has_double else "2"


def shape(atom: Chem.Atom) -> tuple[float, float]:
    """The bond radius in Å and the angle in degrees."""
    symbol = atom.GetSymbol()
    names = (symbol + hybrid(atom), symbol, symbol + "2")
    radius, angle = next(_SHAPES[name] for name in names if name in _SHAPES)
    # Four equal angles cannot be an amine's or a phosphine's, and would flatten the centre.
    return radius, _TETRAHEDRAL if atom.GetDegree() > 3 else angle


def bond_order(bond: Chem.Bond) -> float:
    resonant = hybrid(bond.GetBeginAtom()) == hybrid(bond.GetEndAtom()) == "R"
    return 1.5 if resonant and not _joins_rings(bond) else float(bond.GetBondTypeAsDouble())


def torsion(bond: Chem.Bond, outer: tuple[Chem.Atom, Chem.Atom]) -> tuple[float, int, int]:
    """The bond's whole barrier in kcal/mol, n, and the cos nφ at which the energy is least."""
    ends = bond.GetBeginAtom(), bond.GetEndAtom()
    kinds = [hybrid(atom) for atom in ends]
    in_oxygen_group = [atom.GetSymbol() in _OXYGEN_GROUP for atom in ends]
    if "1" in kinds:
        return 0, 2, 1
    if kinds == ["3", "3"]:
        return (2, 2, -1) if all(in_oxygen_group) else (2, 3, -1)
    if "3" in kinds:
        saturated = kinds.index("3")
        if in_oxygen_group[saturated]:
            return 2, 2, 1
        return (2, 3, -1) if hybrid(outer[1 - saturated]) == "3" else (1, 6, 1)
    if _joins_rings(bond):
        return 10, 2, 1
    return {2.0: 45, 1.5: 25}.get(bond_order(bond), 5), 2, 1


def _joins_rings(bond: Chem.Bond) -> bool:
    ends = bond.GetBeginAtom(), bond.GetEndAtom()
    return all(atom.GetIsAromatic() for atom in ends) and not bond.GetIsAromatic()
