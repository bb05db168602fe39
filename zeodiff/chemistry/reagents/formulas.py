"""What a mole of an inorganic compound brings to a gel, worked out from its formula."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field

from rdkit import Chem

from zeodiff.chemistry.gel import ALKALINE_EARTHS, ALKALIS
from zeodiff.errors import InputError

WATER_G_MOL = 18.015
ALCOHOLS = {1: "methanol", 2: "ethanol", 3: "propanol", 4: "butanol"}

_TABLE = Chem.GetPeriodicTable()
_WEIGHTS = {_TABLE.GetElementSymbol(z): _TABLE.GetAtomicWeight(z) for z in range(1, 93)}
_WEIGHTS["NH3"] = _WEIGHTS["N"] + 3 * _WEIGHTS["H"]
_SHORTHAND = {
    r"NH4": "(NH3H)",
    r"OAc|AcO": "(C2H3O2)",
    r"OMe": "(OCH3)",
    r"OEt": "(OC2H5)",
    r"O-?[in]?-?Pr": "(OC3H7)",
    r"O-?[nst]?-?Bu": "(OC4H9)",
}
_TOKEN = re.compile(r"(NH3|[A-Z][a-z]?|\(|\))(\d*)")
_HYDRATE = re.compile(r"(.+?)[·•∙⋅*×.](\d+(?:[.,]\d+)?)?H2O")

Counts = defaultdict[str, float]


@dataclass(frozen=True)
class Compound:
    """`brings` has moles of gel components, of water (negative if consumed) and of alcohols."""

    g_mol: float
    brings: dict[str, float] = field(hash=False)
    hydroxide: float = 0.0  # strong base less acid
    is_salt: bool = False  # it has an anion that no gel lists

    @property
    def is_mineral_acid(self) -> bool:
        """Or acetic acid. Not HF or H3PO4, which a gel counts by their elements."""
        return self.hydroxide < 0 and self.brings.keys() <= {"H2O"}


def alcohol_g_mol(carbons: int) -> float:
    return WATER_G_MOL + carbons * (_WEIGHTS["C"] + 2 * _WEIGHTS["H"])


def parse_compound(formula: str) -> Compound:
    """An oxide, hydroxide, alkoxide, mineral acid or salt, with any water of crystallisation.

    Water is counted as oxide formulas count it: NaOH brings half a mole, H3PO4 one and a half,
    and an alkoxide uses up half a mole for each alcohol that it releases.
    """
    text = re.sub(r"\s", "", unicodedata.normalize("NFKC", formula))
    if re.search(r"[xn]H2O", text):
        raise InputError(
            f"{formula!r} has an unknown amount of water; give the dry formula and its wt_percent"
        )
    crystal_water = 0.0
    if hydrate := _HYDRATE.fullmatch(text):
        text, crystal_water = hydrate[1], float((hydrate[2] or "1").replace(",", "."))
    atoms = _count_atoms(text)
    if atoms is None:
        raise InputError(
            f"{formula[:60]!r} is not a formula like NaOH or Al2(SO4)3·18H2O; "
            "an OSDA or a solvent goes under organic"
        )
    g_mol = sum(_WEIGHTS[symbol] * n for symbol, n in atoms.items()) + crystal_water * WATER_G_MOL
    alcohol = _take_alcohol(atoms)
    anion_charge = _take_anions(atoms)
    if atoms["O"] < 0:
        raise InputError(
            f"{formula!r} is not an oxide, hydroxide, alkoxide, halide, nitrate, sulfate, "
            "acetate or carbonate; give it as its oxide with its wt_percent, or under organic"
        )
    acid = anion_charge + atoms["F"]
    base = sum(atoms[e] for e in ALKALIS) + 2 * sum(atoms[e] for e in ALKALINE_EARTHS)
    base += min(atoms.pop("NH3", 0), acid)  # an ammonium salt is neutral
    water = min(atoms.pop("H", 0) / 2, atoms.pop("O", 0))
    brings = {**atoms, **alcohol, "H2O": water + crystal_water}
    if brings == {**dict.fromkeys(brings, 0), "Al": 1}:
        brings["H2O"] = -1.5  # the metal dissolves, giving off hydrogen
    return Compound(g_mol, {k: n for k, n in brings.items() if n}, base - acid, anion_charge > 0)


def _count_atoms(text: str) -> Counts | None:
    text = text.replace("[", "(").replace("]", ")")
    for pattern, group in _SHORTHAND.items():
        text = re.sub(pattern, group, text)
    if len(text) > 100 or _TOKEN.sub("", text):
        return None
    groups: list[Counts] = [defaultdict(float)]
    for symbol, digits in _TOKEN.findall(text):
        if digits.startswith("0"):  # a zero typed for an O
            return None
        if symbol == "(" and not digits:
            groups.append(defaultdict(float))
        elif symbol == ")" and len(groups) > 1:
            for inner, count in groups.pop().items():
                groups[-1][inner] += count * int(digits or 1)
        elif symbol in _WEIGHTS:
            groups[-1][symbol] += int(digits or 1)
        else:
            return None
    return groups[0] if len(groups) == 1 and groups[0] else None


def _take_alcohol(atoms: Counts) -> dict[str, float]:
    """Remove the alcohol of an alkoxide, M(OR)n, or of an alcohol itself."""
    groups, carbons = atoms["O"], atoms["C"]
    if not groups or carbons / groups not in ALCOHOLS:
        return {}
    is_free_alcohol = groups == 1 and atoms["H"] == 2 * carbons + 2
    if atoms["H"] != 2 * carbons + groups and not is_free_alcohol:
        return {}
    atoms["H"] -= 2 * carbons + 2 * groups
    atoms["C"] = atoms["O"] = 0
    return {ALCOHOLS[int(carbons / groups)]: groups}


def _take_anions(atoms: Counts) -> float:
    """Remove the anions that no gel lists, and give their charge."""
    halides = sum(atoms.pop(symbol, 0) for symbol in ("Cl", "Br", "I"))
    sulfates, nitrates, carbons = (atoms.pop(symbol, 0) for symbol in "SNC")
    atoms["O"] -= 4 * sulfates + 3 * nitrates
    charge = halides + 2 * sulfates + nitrates
    if carbons % 2 == 0 and atoms["H"] >= 1.5 * carbons:  # acetate, or no carbon
        atoms["H"] -= 1.5 * carbons
        atoms["O"] -= carbons
        return charge + carbons / 2
    atoms["O"] -= 3 * carbons  # carbonate
    return charge + 2 * carbons
