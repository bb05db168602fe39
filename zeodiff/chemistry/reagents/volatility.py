"""How a liquid behaves in a hot, sealed vessel, estimated from its structure."""

import math
from functools import lru_cache

from rdkit import Chem

from zeodiff.chemistry.osda import is_metal

ZERO_C_IN_K = 273.15
WATER = "O"
_ROOM_C = 25
_ATMOSPHERE_BAR = 1.013
_GAS_CONSTANT_J_MOL_K = 8.314

# Group contributions fail for the smallest molecules, so these are measured.
_BOILING_POINTS_C = {
    WATER: 100.0, "N": -33.3, "CO": 64.7, "CCO": 78.4, "CC(C)O": 82.5, "CN": -6.3, "CNC": 7.0,
    "CN(C)C": 2.9, "CCN": 16.6, "CC(C)N": 32.0, "CCCN": 48.0, "CC#N": 81.6, "OCCO": 197.3,
    "CN(C)C=O": 153.0, "CS(C)=O": 189.0, "NN": 114.0, "c1c[nH]cn1": 257.0,
}  # fmt: skip
# Joback and Reid (1987), in kelvin for each atom. An atom takes the first pattern that it fits.
_JOBACK_BASE_K = 198.2
_JOBACK_K = {
    "[OH]c": 76.3, "[OH]": 92.9, "[OX1]": 52.6, "[#8;R]": 31.2, "[#8]": 22.4,
    "[NX1]": 98.0, "[#7H2]": 73.2, "[#7H;R]": 52.8, "[#7H]": 50.2, "[#7X2;R]": 57.6,
    "[#7X2]": 74.6, "[#7]": 11.7, "[#6X3H0;R]": 31.0, "[#6;R;X3,H2]": 27.0, "[#6;R]": 21.6,
    "[#6X4H0]": 18.3, "[#6X4]": 23.0, "[#6]": 24.1, "F": 0.0, "Cl": 38.1, "Br": 66.9, "*": 68.8,
}  # fmt: skip
_PATTERNS = {Chem.MolFromSmarts(f"[$({smarts})]"): k for smarts, k in _JOBACK_K.items()}
_HYDROXYL = Chem.MolFromSmarts("[OX2;!H0]")
# Trouton's entropy of vaporisation, and the higher one of liquids held by hydrogen bonds.
_ENTROPY_J_MOL_K, _HYDROXYL_ENTROPY_J_MOL_K = 88.0, 108.0
_RACKETT_COMPRESSIBILITY = 0.26


@lru_cache(maxsize=4096)
def boiling_point_c(smiles: str) -> float:
    """At one atmosphere, to about 25 °C. Infinite for an ion or a complex; a mixture's lowest."""
    molecule = Chem.MolFromSmiles(smiles)
    parts = Chem.GetMolFrags(molecule, asMols=True)
    if Chem.GetFormalCharge(molecule) or any(map(is_metal, parts)):
        return math.inf
    if len(parts) > 1:
        return min(boiling_point_c(Chem.MolToSmiles(part)) for part in parts)
    if (measured := _BOILING_POINTS_C.get(Chem.MolToSmiles(molecule))) is not None:
        return measured
    shares: dict[int, float] = {}
    for pattern, kelvin in _PATTERNS.items():
        for (atom,) in molecule.GetSubstructMatches(pattern):
            shares.setdefault(atom, kelvin)
    return _JOBACK_BASE_K + sum(shares.values()) - ZERO_C_IN_K


def vapour_pressure_bar(smiles: str, temperature_c: float) -> float:
    """Of the pure liquid, by the Clausius–Clapeyron equation from its boiling point."""
    if math.isinf(boiling_c := boiling_point_c(smiles)):
        return 0.0
    has_hydroxyl = Chem.MolFromSmiles(smiles).HasSubstructMatch(_HYDROXYL)
    entropy = _HYDROXYL_ENTROPY_J_MOL_K if has_hydroxyl else _ENTROPY_J_MOL_K
    superheat = 1 - (boiling_c + ZERO_C_IN_K) / (temperature_c + ZERO_C_IN_K)
    return _ATMOSPHERE_BAR * math.exp(entropy / _GAS_CONSTANT_J_MOL_K * superheat)


def expansion(smiles: str, temperature_c: float) -> float:
    """A liquid's volume when hot over that at room temperature, by Rackett's equation."""
    if math.isinf(boiling_c := boiling_point_c(smiles)):
        return 1.0
    # Guldberg's rule, which water does not follow.
    critical_k = 647.1 if smiles == WATER else 1.5 * (boiling_c + ZERO_C_IN_K)
    hot, cold = (
        max(1 - (celsius + ZERO_C_IN_K) / critical_k, 0) ** (2 / 7)
        for celsius in (max(temperature_c, _ROOM_C), _ROOM_C)
    )
    return float(_RACKETT_COMPRESSIBILITY ** (hot - cold))
