"""Scale a balanced gel to its batch, and put the additions in order."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from zeodiff.chemistry.gel import ALKALINE_EARTHS, ALKALIS, COMPONENTS, GEL_COLUMNS, T_ATOMS
from zeodiff.chemistry.oxides import FRAMEWORK_FORMERS
from zeodiff.chemistry.reagents.formulas import WATER_G_MOL
from zeodiff.data.lab.gels import OSDA_ROLES
from zeodiff.planning.weigh_out import advice
from zeodiff.planning.weigh_out.balance import Balance, balance, is_added_last
from zeodiff.planning.weigh_out.bench import LINER_FILL, Bench
from zeodiff.planning.weigh_out.result import Addition, CannotWeigh, WeighOut
from zeodiff.planning.weigh_out.sources import (
    NAMED_ROLES,
    compound_source,
    gel_kind,
    main_component,
    sources_for,
)

_METALS = [element for element in FRAMEWORK_FORMERS if element not in ("Si", "P")]
_BASES = [*ALKALIS, *ALKALINE_EARTHS]
# A silicate's metals dissolve in the base before the silica goes in, though titanium would
# precipitate there. A phosphate's alumina is digested in the acid before the base goes in.
_SILICATE_ORDER = ["H2O", "solvent", *_BASES, *OSDA_ROLES, *(m for m in _METALS if m != "Ti")]
_SILICATE_ORDER += ["P", "Si", "Ti", "acid", "F"]
_PHOSPHATE_ORDER = ["H2O", "solvent", "P", *_METALS, "Si", *_BASES, *OSDA_ROLES, "acid", "F"]
# Rough and on the light side, so that a liner is never fuller than stated.
_G_ML = {"cation": 1.0, "molecule": 0.75, "inorganic": 2.2}


def weigh_out(
    gel: pd.Series,
    bench: Bench | None = None,
    osda: str = "",
    osda2: str = "",
    osda3: str = "",
    solvent: str = "",
    acid: str = "",
    compounds: Mapping[str, float] | None = None,
) -> WeighOut:
    """Grams of reagents for one row of a gel table. Its OH is never used to find a mass.

    The organics are names or SMILES. One that is typed as a salt, such as TPABr, is weighed so.
    `compounds` fixes how much of the gel comes from a formula, per T atom: {"NaCl": 0.1}.
    """
    bench, gel = bench or Bench(), _checked(gel)
    names = dict(zip(NAMED_ROLES, (osda, osda2, osda3, solvent, acid), strict=True))
    fixed = {formula: [compound_source(bench, formula)] for formula in compounds or {}}
    found = balance({**gel, **(compounds or {})}, sources_for(gel, bench, names) | fixed)
    gel_g = sum(found.grams.values()) - sum(found.evaporate_g.values())
    gel_ml = _volume_ml(gel, found, gel_g)
    t_mol = bench.batch_g / gel_g if bench.batch_g else LINER_FILL * bench.liner_ml / gel_ml
    order = _PHOSPHATE_ORDER if gel_kind(gel) == "phosphate" else _SILICATE_ORDER
    # Sodium silicate goes in as silica, and NaF as fluoride, even if taken for their sodium.
    place = {
        name: order.index(name if source.reagent.organic else main_component(source.mol_g))
        for name, source in found.sources.items()
    }
    additions = [
        Addition(
            reagent=source.reagent.name,
            composition=source.reagent.composition,
            grams=found.grams[name] * t_mol,
            supplies=", ".join(c for c in COMPONENTS if source.mol_g.get(c, 0) > 0),
            after_evaporation=bool(found.evaporate_g) and is_added_last(source),
        )
        for name, source in sorted(found.sources.items(), key=lambda item: place[item[0]])
    ]
    additions.sort(key=lambda addition: addition.after_evaporation)
    evaporate_g = {name: grams * t_mol for name, grams in found.evaporate_g.items()}
    net_oh = _net_hydroxide(gel, found)
    return WeighOut(
        additions=tuple(additions),
        evaporate_g=evaporate_g,
        batch_g=gel_g * t_mol,
        volume_ml=gel_ml * t_mol,
        t_atoms_mmol=1000 * t_mol,
        net_oh_per_t=net_oh,
        labels={
            n: s.reagent.formulas[0] for n, s in found.sources.items() if _is_labelled(n, s.mol_g)
        },
        forms=tuple(advice.forms(gel, found, bench)),
        hazards=tuple(advice.hazards(gel, found)),
        notes=(
            *advice.handling(gel, found, additions, evaporate_g),
            *advice.basicity(gel, found, net_oh),
            *advice.unused_choices(found, bench),
        ),
    )


def _is_labelled(component: str, mol_g: dict[str, float]) -> bool:
    """NaF cannot stand for F in an oxide formula, where its Na already is."""
    return component in NAMED_ROLES or (component == "F" and mol_g.keys() <= {"F", "H2O"})


def _checked(gel: pd.Series) -> pd.Series:
    gel = gel.reindex(list(GEL_COLUMNS), fill_value=0.0).astype(float)
    amounts = gel[[name for name in COMPONENTS if name != "OH"]]
    if unreported := list(amounts.index[amounts.isna()]):
        raise CannotWeigh(f"The gel gives no amount of {' or '.join(unreported)}.")
    if not (np.isfinite(amounts) & (amounts >= 0)).all() or not gel[list(T_ATOMS)].any():
        raise CannotWeigh("A gel needs some T atom, and no negative or infinite amount.")
    gel[list(COMPONENTS)] /= gel[list(T_ATOMS)].sum()
    return gel


def _volume_ml(gel: pd.Series, found: Balance, gel_g: float) -> float:
    volume_ml = water_g = gel["H2O"] * WATER_G_MOL
    inorganic_g = gel_g - water_g
    for name, source in found.sources.items():
        if source.reagent.organic:
            grams = gel[name] * source.reagent.compounds[0].g_mol
            volume_ml += grams / _G_ML["cation" if source.reagent.anion else "molecule"]
            inorganic_g -= grams
    return float(volume_ml + inorganic_g / _G_ML["inorganic"])


def _net_hydroxide(gel: pd.Series, found: Balance) -> float:
    """Strong base less acid. Phosphoric acid counts only beyond the metals that bind it."""
    strong = sum(found.grams[n] * s.reagent.hydroxide_mol_g for n, s in found.sources.items())
    return float(strong - 3 * max(gel["P"] - gel[_METALS].sum(), 0))
