"""For each component of a gel, the reagents that could supply it, best first."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd
from rdkit import Chem

from zeodiff.chemistry.gel import ALKALINE_EARTHS, ALKALIS, ELEMENTS
from zeodiff.chemistry.names import counter_ion, resolve_osda
from zeodiff.chemistry.oxides import FRAMEWORK_FORMERS, is_phosphate
from zeodiff.chemistry.reagents.formulas import ALCOHOLS
from zeodiff.chemistry.reagents.reagent import MOLECULE, Reagent, charge_of, inorganic_reagent
from zeodiff.chemistry.reagents.shelf import find_reagent
from zeodiff.data.lab.gels import OSDA_ROLES
from zeodiff.errors import InputError
from zeodiff.planning.weigh_out.bench import Bench
from zeodiff.planning.weigh_out.result import CannotWeigh

NAMED_ROLES = {
    "SDA": "an OSDA", "SDA2": "a second OSDA", "SDA3": "a third OSDA", "solvent": "a solvent",
    "acid": "an acid",
}  # fmt: skip

# A place further down the shelf costs 1. These outweigh any number of places.
_CHOSEN, _SALT, _BY_PRODUCT, _UNSUITED = -1e6, 1e5, 1e4, 5e3
_AMINE = Chem.MolFromSmarts("[$([NX3;+0;!$(N-C=O);!$(N-a)]),$([nX2])]")


@dataclass(frozen=True)
class Source:
    reagent: Reagent
    mol_g: dict[str, float]  # with the organic molecule under its role in this gel
    cost: float


def gel_kind(gel: pd.Series) -> str:
    """The word of a shelf's `first_for` that this gel answers to."""
    if is_phosphate(gel):
        return "phosphate"
    if gel["F"] > 0:
        return "fluoride"
    return "titanium" if gel["Ti"] > 0 else "other"


def has_amine(reagent: Reagent) -> bool:
    return bool(reagent.organic) and Chem.MolFromSmiles(reagent.organic).HasSubstructMatch(_AMINE)


def is_ionothermal(gel: pd.Series, role: str) -> bool:
    """Whether the OSDA is the gel's solvent. No hydroxide survives so dry."""
    return bool(gel[role] > 1 and gel["H2O"] < gel[role])


def sources_for(gel: pd.Series, bench: Bench, names: Mapping[str, str]) -> dict[str, list[Source]]:
    """Water aside, which is whatever is still missing at the end."""
    sources = {
        role: _named_sources(gel, bench, role, names) for role in NAMED_ROLES if gel[role] > 0
    }
    kind = gel_kind(gel)
    needed = [name for name in (*ELEMENTS, "F") if gel[name] > 0]
    harmless = {*needed, "H2O", *ALCOHOLS.values()}
    in_order = sorted(bench.shelf, key=lambda reagent: kind not in reagent.first_for)
    stocked = [(r, r.mol_g()) for r in dict.fromkeys([*bench.chosen, *in_order]) if not r.organic]
    # HF is there to neutralise the base. Without enough of that, the literature uses NH4F.
    strong_base, amines = _bases(gel, sources)
    acid_is_wrong = kind == "fluoride" and gel["F"] > 1.25 * (strong_base + amines)
    # In neutral water a silicon alkoxide stays an oil, and would evaporate with its alcohol.
    hydrolyses = kind == "phosphate" or strong_base > 0
    for name in needed:
        holding = [(r, mol_g) for r, mol_g in stocked if name in mol_g]
        usable = [(r, mol_g) for r, mol_g in holding if mol_g.keys() <= harmless]
        sources[name] = []
        for place, (reagent, mol_g) in enumerate(usable):
            # NH4F for HF changes the gel's basicity, so saving an evaporation never decides it.
            cost = place * (10.0 if name == "F" else 1.0)
            cost += _SALT * reagent.is_salt + _BY_PRODUCT * (main_component(mol_g) != name)
            cost += _UNSUITED * (name == "F" and acid_is_wrong and reagent.hydroxide_mol_g < 0)
            cost += _UNSUITED * (name == "Si" and not hydrolyses and mol_g.get("H2O", 0) < 0)
            sources[name].append(Source(reagent, mol_g, cost + _CHOSEN * (reagent in bench.chosen)))
        if not usable:
            unwanted = sorted({extra for _, mol_g in holding for extra in mol_g} - harmless)
            without = f" without {' or '.join(unwanted)}, which this gel lacks" if holding else ""
            raise CannotWeigh(f"The shelf has no source of {name}{without}.")
    return {name: sorted(found, key=lambda s: s.cost) for name, found in sources.items()}


def main_component(mol_g: Mapping[str, float]) -> str:
    """What a reagent is taken for: sodium aluminate for its Al, NaF for its F."""
    return next(
        name for name in (*FRAMEWORK_FORMERS, "F", *ELEMENTS, "acid", "H2O") if name in mol_g
    )


def compound_source(bench: Bench, formula: str) -> Source:
    """The shelf's bottle of one compound, hydrated or not, or else the pure compound."""
    bottles = (r for r in (*bench.chosen, *bench.shelf) if len(r.formulas) == 1 and not r.organic)
    reagent = next(
        (r for r in bottles if formula in (r.formulas[0], r.formulas[0].split("·")[0])), None
    ) or inorganic_reagent(formula, [formula], [100])
    compound = reagent.compounds[0]
    mol_g = reagent.wt_percents[0] / 100 / compound.g_mol
    roles = [formula, "acid"] if compound.is_mineral_acid else [formula]
    return Source(reagent, reagent.mol_g() | dict.fromkeys(roles, mol_g), 0)


def _bases(gel: pd.Series, organics: Mapping[str, list[Source]]) -> tuple[float, float]:
    """Hydroxide and amines per T atom, before any salt of an alkali is chosen."""
    strong, amines = gel[list(ALKALIS)].sum() + 2 * gel[list(ALKALINE_EARTHS)].sum(), 0.0
    for role, found in organics.items():
        best = min(found, key=lambda source: source.cost).reagent
        strong += gel[role] * best.compounds[0].hydroxide
        amines += gel[role] * has_amine(best)
    return float(strong), float(amines)


def _named_sources(
    gel: pd.Series, bench: Bench, role: str, names: Mapping[str, str]
) -> list[Source]:
    text = names[role]
    if not text.strip():
        raise CannotWeigh(f"This gel has {NAMED_ROLES[role]}: name it to get a weigh-out.")
    stocked = None if role in OSDA_ROLES else find_reagent([*bench.chosen, *bench.shelf], text)
    if stocked and not stocked.organic:
        compound = stocked.compounds[0]
        if role != "acid" or not compound.is_mineral_acid:
            raise InputError(
                f"{stocked.name} cannot be the gel's {role}. Its elements count in their own right."
            )
        moles = stocked.wt_percents[0] / 100 / compound.g_mol
        return [Source(stocked, stocked.mol_g() | {role: moles}, 0)]
    try:
        key = stocked.organic if stocked else resolve_osda(text)
    except InputError:
        if role in OSDA_ROLES:
            raise
        raise InputError(
            f"The {role} {text[:100]!r} is not on the shelf, nor a known name or a valid SMILES."
        ) from None
    if not key:
        raise CannotWeigh(f"This gel has {NAMED_ROLES[role]}, but none was named.")
    if charge_of(key) < 0:
        raise CannotWeigh(f"{text} is an anion; name its acid.")
    sources = []
    is_repeated = sum(gel[r] > 0 and resolve_osda(names[r]) == key for r in OSDA_ROLES) > 1
    forms = _organic_forms(gel, bench, role, key, counter_ion(text), is_repeated)
    for place, reagent in enumerate(forms):
        mol_g = {role if name == MOLECULE else name: n for name, n in reagent.mol_g().items()}
        if "F" in mol_g and not gel["F"]:
            raise CannotWeigh(f"{reagent.name} would bring fluoride, which this gel lacks.")
        sources.append(Source(reagent, mol_g, place))
    return sources


def _organic_forms(
    gel: pd.Series,
    bench: Bench,
    role: str,
    key: str,
    typed_anion: str | None,
    is_one_of_two_salts: bool,
) -> list[Reagent]:
    chosen = [reagent for reagent in bench.chosen if reagent.organic == key]
    if is_one_of_two_salts:  # TPAOH=20% must not take the place of TPABr too
        chosen = [reagent for reagent in chosen if reagent.anion == (typed_anion or "OH")]
    if chosen:
        return chosen
    if typed_anion:
        return bench.forms_of(key, typed_anion)
    anions = [reagent.anion for reagent in bench.shelf if reagent.organic == key]
    if role == "solvent" or is_ionothermal(gel, role):
        return bench.forms_of(key, next((a for a in anions if a != "OH"), "Br"))
    # A lab that stocks only the salt has chosen it.
    return bench.forms_of(key, anions[0] if anions and "OH" not in anions else "OH")
