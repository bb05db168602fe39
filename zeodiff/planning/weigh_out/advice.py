"""What a chemist should be told along with the masses."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from zeodiff.chemistry.gel import ALKALINE_EARTHS, ALKALIS, COMPONENTS
from zeodiff.chemistry.reagents.reagent import ANION_NAMES
from zeodiff.data.lab.gels import OSDA_ROLES
from zeodiff.planning.weigh_out.balance import Balance
from zeodiff.planning.weigh_out.bench import Bench
from zeodiff.planning.weigh_out.result import Addition
from zeodiff.planning.weigh_out.sources import gel_kind, has_amine, is_ionothermal

PTFE_USUAL_LIMIT_C = 200
PTFE_HIGHEST_LIMIT_C = 250
SMALLEST_MASS_G = 0.01


def forms(gel: pd.Series, found: Balance, bench: Bench) -> Iterator[str]:
    """The form taken for each thing whose form a gel leaves open."""
    for role in (role for role in OSDA_ROLES if role in found.sources):
        reagent = found.sources[role].reagent
        form = f"the {ANION_NAMES[reagent.anion]}" if reagent.anion else "the neutral molecule"
        text = f"O{role} as {form}: {reagent.composition}, {reagent.compounds[0].g_mol:.2f} g/mol."
        if reagent not in (*bench.shelf, *bench.chosen):
            if reagent.anion == "OH":
                text += " It is not on the shelf, so that strength is assumed: titrate yours."
            elif reagent.anion and is_ionothermal(gel, role):
                text += " The gel is too dry for a hydroxide: this is an ionic liquid."
        if "." in reagent.organic:
            text += " It is weighed whole, and any metal in it is on top of the gel's own."
        yield text
    for name in (*ALKALIS, *ALKALINE_EARTHS, "F"):
        if holding := [s.reagent.name for s in found.sources.values() if name in s.mol_g]:
            yield f"{name} as {' and '.join(holding)}."


def hazards(gel: pd.Series, found: Balance) -> Iterator[str]:
    reagents = [source.reagent for source in found.sources.values()]
    if any("F" in c.brings and c.hydroxide < 0 for r in reagents for c in r.compounds):
        yield (
            "HF: it can kill through the skin, and a burn may not hurt at first. Work in a fume "
            "hood, in plastic, with HF training and calcium gluconate gel at hand."
        )
    elif gel["F"] > 0:
        yield "Fluoride is toxic, and forms HF with acid or on heating. Treat the gel as HF."
    temperature = gel["temperature_C"]
    if temperature > PTFE_HIGHEST_LIMIT_C:
        yield (
            f"{temperature:.0f} °C is beyond any PTFE liner ({PTFE_HIGHEST_LIMIT_C} °C at most). "
            "Use a vessel rated for that temperature and its steam pressure."
        )
    elif temperature > PTFE_USUAL_LIMIT_C:
        yield (
            f"{temperature:.0f} °C is beyond many PTFE liners, which creep above "
            f"{PTFE_USUAL_LIMIT_C} °C. Check your autoclave's rating."
        )
    yield from dict.fromkeys(reagent.hazard for reagent in reagents if reagent.hazard)


def handling(
    gel: pd.Series, found: Balance, additions: Sequence[Addition], evaporate_g: Mapping[str, float]
) -> Iterator[str]:
    if any("Ti" in s.mol_g and s.mol_g.get("H2O", 0) < 0 for s in found.sources.values()):
        yield (
            "Water turns a titanium alkoxide into TiO2. Mix it into the silicon alkoxide first, "
            "or drip it slowly into the cold, well-stirred mixture."
        )
    if evaporate_g:
        mixed_g = sum(a.grams for a in additions if not a.after_evaporation)
        yield (
            f"Tare the beaker, and stir it open until its contents fall from {mixed_g:.2f} g to "
            f"{mixed_g - sum(evaporate_g.values()):.2f} g. Make up any overshoot with water."
        )
    if "water" in evaporate_g and gel["H2O"] < 2:
        yield "This gel is nearly dry: expect to need a vacuum or a freeze-dryer."
    if small := [a.reagent for a in additions if a.grams < SMALLEST_MASS_G and a.supplies != "H2O"]:
        yield (
            f"Under {1000 * SMALLEST_MASS_G:.0f} mg of {' and of '.join(small)}: make a larger "
            "batch, or dose from a stock solution and count its water."
        )


def basicity(gel: pd.Series, found: Balance, net_oh: float) -> Iterator[str]:
    kind = gel_kind(gel)
    amine = any(has_amine(source.reagent) for source in found.sources.values())
    if kind == "phosphate":
        yield "Net OH/T takes AlPO4 as neutral and leaves out amines, so it is no guide to pH."
    elif amine:
        yield "Net OH/T leaves out the amine, a weak base."
    elif kind != "fluoride" and net_oh < 0.005:
        yield "With these reagents the gel has no free base and no fluoride to dissolve its silica."
    # ZeoSyn often leaves the alkali out of OH, so that alone is no sign of a salt.
    counts_osda_alone = abs(gel["OH"] - gel["SDA"]) <= 0.1 * gel["SDA"]
    is_low = gel["SDA"] > 0 and net_oh > 0.6 and 0 < gel["OH"] < net_oh / 1.5
    if kind not in ("phosphate", "fluoride") and is_low and not counts_osda_alone:
        yield (
            f"The recipe's own OH/T is {gel['OH']:.2f}. That figure is often incomplete, but gels "
            "like this may have had some OSDA or alkali as a salt: check the precedents."
        )


def unused_choices(found: Balance, bench: Bench) -> Iterator[str]:
    used = [source.reagent for source in found.sources.values()]
    supplied = {name for source in found.sources.values() for name in source.mol_g}
    for reagent in (reagent for reagent in bench.chosen if reagent not in used):
        if reagent.organic or not (holds := set(reagent.mol_g()) & set(COMPONENTS) - {"H2O"}):
            reason = "it has no part in this gel"
        elif lacking := sorted(holds - supplied):
            reason = f"this gel has no {' or '.join(lacking)}"
        else:
            reason = "the gel cannot be balanced with it, or another choice took its place"
        yield f"{reagent.name} is not used: {reason}."
