"""A reagent as it comes in its bottle, and what a gram of it brings to a gel."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from rdkit import Chem
from rdkit.Chem import Descriptors

from zeodiff.chemistry.names import osda_label, osda_name
from zeodiff.chemistry.reagents.formulas import ALCOHOLS, WATER_G_MOL, Compound, parse_compound
from zeodiff.errors import InputError

ANION_NAMES = {
    "OH": "hydroxide", "Br": "bromide", "Cl": "chloride", "I": "iodide", "F": "fluoride",
}  # fmt: skip
_ANION_G_MOL = {"OH": 17.007, "Br": 79.904, "Cl": 35.453, "I": 126.904, "F": 18.998}
# In `brings`, the molecule of an organic reagent, until a gel gives it a role such as SDA.
MOLECULE = "molecule"
_CARBOXYLIC_ACID = Chem.MolFromSmarts("C(=O)[OH]")


@dataclass(frozen=True)
class Reagent:
    """Compounds by weight per cent. The rest is water, except in an alkoxide, which holds none."""

    name: str
    formulas: tuple[str, ...]
    compounds: tuple[Compound, ...]
    wt_percents: tuple[float, ...]
    organic: str = ""  # the key of an OSDA or a solvent
    anion: str = ""  # of an organic cation
    first_for: frozenset[str] = frozenset()
    hazard: str = ""

    def __post_init__(self) -> None:
        if len(self.wt_percents) != len(self.compounds):
            raise InputError("give one wt_percent for each formula, joined by +")
        total = sum(self.wt_percents)
        if not (min(self.wt_percents) > 0 and total <= 100.001):
            raise InputError("wt_percent must be above 0 and add up to at most 100")
        if total <= 1:
            raise InputError(
                f"wt_percent {total:g} looks like a fraction; write 40 for 40%, in a cell that "
                "is not formatted as a percentage"
            )

    @property
    def composition(self) -> str:
        parts = zip(self.wt_percents, self.formulas, strict=True)
        return ", ".join(name if pct == 100 else f"{pct:g}% {name}" for pct, name in parts)

    @property
    def is_salt(self) -> bool:
        return any(compound.is_salt for compound in self.compounds)

    @property
    def hydroxide_mol_g(self) -> float:
        return sum(compound.hydroxide * mol_g for compound, mol_g in self._compounds_mol_g())

    def mol_g(self) -> dict[str, float]:
        """Moles in a gram, of each gel component, of water and of each alcohol released."""
        moles: dict[str, float] = defaultdict(float)
        for compound, mol_g in self._compounds_mol_g():
            for name, count in compound.brings.items():
                moles[name] += count * mol_g
        if moles.keys().isdisjoint(ALCOHOLS.values()) or moles["H2O"] >= 0:
            moles["H2O"] += (1 - sum(self.wt_percents) / 100) / WATER_G_MOL
        return {name: amount for name, amount in moles.items() if abs(amount) > 1e-12}

    def at(self, wt_percent: float) -> "Reagent":
        """The same reagent at another strength."""
        if len(self.compounds) > 1:
            raise InputError(f"{self.name} has several compounds; set them in a shelf file")
        return replace(self, wt_percents=(wt_percent,))

    def _compounds_mol_g(self) -> list[tuple[Compound, float]]:
        parts = zip(self.compounds, self.wt_percents, strict=True)
        return [(compound, percent / 100 / compound.g_mol) for compound, percent in parts]


def inorganic_reagent(name: str, formulas: Sequence[str], wt_percents: Sequence[float]) -> Reagent:
    return Reagent(name, tuple(formulas), tuple(map(parse_compound, formulas)), tuple(wt_percents))


@lru_cache(maxsize=4096)
def charge_of(key: str) -> int:
    return int(Chem.GetFormalCharge(Chem.MolFromSmiles(key)))


def organic_reagent(key: str, anion: str, wt_percent: float, name: str = "") -> Reagent:
    """An OSDA or a solvent. A cation comes with one `anion` for each of its charges."""
    molecule, anions = Chem.MolFromSmiles(key), max(charge_of(key), 0)
    anion = anion if anions else ""
    compound = Compound(
        g_mol=Descriptors.MolWt(molecule) + anions * _ANION_G_MOL.get(anion, 0),
        brings={MOLECULE: 1, **({"F": anions} if anion == "F" else {})},
        hydroxide=anions * (anion == "OH") - len(molecule.GetSubstructMatches(_CARBOXYLIC_ACID)),
        is_salt=anion not in ("", "OH"),
    )
    label = (osda_label(key) or ("" if anions else name) or key).removesuffix("+")
    if anions > 1:
        label += f"({anion}){anions}"
    elif anions:
        label += anion if label[:3].isupper() and label.isalpha() else f" {ANION_NAMES[anion]}"
    name = name or f"{osda_name(key) or key} {ANION_NAMES.get(anion, '')}".strip()
    return Reagent(name, (label,), (compound,), (wt_percent,), key, anion)


WATER = inorganic_reagent("water", ["H2O"], [100])
