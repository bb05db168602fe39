"""A gel in its autoclave: the room that it needs, and the pressure that it raises."""

import math
from collections.abc import Iterator

import pandas as pd
from rdkit import Chem

from zeodiff.cautions import Caution, danger, hazard, note
from zeodiff.chemistry.reagents import volatility
from zeodiff.chemistry.reagents.formulas import WATER_G_MOL
from zeodiff.chemistry.reagents.hazards import is_flammable
from zeodiff.chemistry.reagents.reagent import Reagent
from zeodiff.chemistry.reagents.salts import charge_of
from zeodiff.planning.weigh_out.balance import Balance
from zeodiff.planning.weigh_out.bench import LINER_FILL

PTFE_USUAL_LIMIT_C = 200
PTFE_HIGHEST_LIMIT_C = 250
# Liquid that grows to fill a sealed vessel bursts it, whatever its rating.
HIGHEST_HOT_FILL = 0.85
_HIGH_PRESSURE_BAR = 25  # steam alone reaches this at 225 °C
_DANGEROUS_PRESSURE_BAR = 35  # and this at 243 °C
_BULK_VOLUME_SHARE = 0.2  # with more, an organic is a solvent
_DECOMPOSES_ABOVE_C = 175
# Rough and on the light side, so that a liner is never fuller than stated.
_G_ML = {"salt": 1.0, "molecule": 0.75, "inorganic": 2.2}


class Contents:
    """One mole of T atoms of a finished gel. Its temperature may be unknown."""

    def __init__(self, gel: pd.Series, found: Balance) -> None:
        self.gel = gel
        self.celsius = gel["temperature_C"] if gel["temperature_C"] > 0 else math.nan
        self.grams = sum(found.grams.values()) - sum(found.evaporate_g.values())
        self.organics = {n: s.reagent for n, s in found.sources.items() if s.reagent.organic}
        self.liquids = {n: r for n, r in self.organics.items() if not r.anion}
        grams = {n: gel[n] * r.compounds[0].g_mol for n, r in self.organics.items()}
        self._ml = {
            n: g / _G_ML["molecule" if n in self.liquids else "salt"] for n, g in grams.items()
        }
        self._water_ml = gel["H2O"] * WATER_G_MOL
        inorganic_g = self.grams - self._water_ml - sum(grams.values())
        self.ml = float(self._water_ml + sum(self._ml.values()) + inorganic_g / _G_ML["inorganic"])

    @property
    def safe_fill(self) -> float:
        """The share of a liner to fill cold, so that there is still room when it is hot."""
        if math.isnan(self.celsius):
            return LINER_FILL
        volumes = [(r.organic, self._ml[n]) for n, r in self.liquids.items()]
        growth_ml = sum(
            ml * (volatility.expansion(smiles, self.celsius) - 1)
            for smiles, ml in [(volatility.WATER, self._water_ml), *volumes]
        )
        return min(LINER_FILL, HIGHEST_HOT_FILL / (1 + growth_ml / self.ml))

    @property
    def pressure_bar(self) -> float:
        """An upper estimate: Raoult's law, with water pushing an organic out by its carbons."""
        moles = self.gel["H2O"] + sum(self.gel[name] for name in self.organics)
        bar = self.gel["H2O"] / (moles or 1) * self._vapour_bar(volatility.WATER)
        for name, reagent in self.liquids.items():
            atoms = Chem.MolFromSmiles(reagent.organic).GetAtoms()
            activity = self.gel[name] / moles * 2.0 ** sum(a.GetSymbol() == "C" for a in atoms)
            bar += min(activity, 1) * self._vapour_bar(reagent.organic)
        return float(bar)

    def _vapour_bar(self, smiles: str) -> float:
        return volatility.vapour_pressure_bar(smiles, self.celsius)

    def flammable_solvents(self) -> list[Reagent]:
        return [
            reagent
            for name, reagent in self.liquids.items()
            if is_flammable(reagent.organic)
            and (name == "solvent" or self._ml[name] > _BULK_VOLUME_SHARE * self.ml)
        ]


def vessel_cautions(contents: Contents) -> Iterator[Caution]:
    celsius, bar = contents.celsius, contents.pressure_bar
    if celsius > PTFE_HIGHEST_LIMIT_C:
        yield danger(
            f"{celsius:.0f} °C is beyond any PTFE liner ({PTFE_HIGHEST_LIMIT_C} °C at most). "
            "Use a vessel rated for that temperature and its steam pressure."
        )
    elif celsius > PTFE_USUAL_LIMIT_C:
        yield hazard(
            f"{celsius:.0f} °C is beyond many PTFE liners, which creep above "
            f"{PTFE_USUAL_LIMIT_C} °C. Check your autoclave's rating."
        )
    solvents = contents.flammable_solvents()
    boiling = [r for r in solvents if celsius > volatility.boiling_point_c(r.organic)]
    if bar > _HIGH_PRESSURE_BAR or boiling:
        severity = danger if bar > _DANGEROUS_PRESSURE_BAR else hazard
        yield severity(
            f"At {celsius:.0f} °C the pressure may reach about {5 * math.ceil(bar / 5)} bar. Use "
            "an autoclave that is rated well above that and has a burst disc."
        )
    for reagent in boiling:
        yield danger(
            f"Above its boiling point, {reagent.name} is a fire risk: a leak under pressure fills "
            "the oven with vapour. Use a vented oven with no source of sparks."
        )
    for reagent in solvents if math.isnan(celsius) else ():
        yield hazard(
            f"Sealed and heated, {reagent.name} can raise several times the pressure of water, "
            "and a leak can start a fire. Give the temperature for an estimate."
        )
    if contents.safe_fill < LINER_FILL:
        yield hazard(
            f"The liquid expands so much at {celsius:.0f} °C that a liner may be filled to "
            f"{contents.safe_fill:.0%} at most."
        )
    hydroxides = (r for r in contents.organics.values() if r.anion == "OH" and charge_of(r.organic))
    if celsius > _DECOMPOSES_ABOVE_C and any(hydroxides):
        yield note(
            "An organic cation can break down to gases at this temperature, which leave the vessel "
            "under pressure. Open it cold, in a fume hood."
        )
