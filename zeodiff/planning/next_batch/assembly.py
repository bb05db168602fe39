"""Chosen gels as plans, each recipe with its chance, its handling and its reason."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from zeodiff.cautions import Caution, gravest_first, note, warning
from zeodiff.chemistry.gel import GEL_COLUMNS
from zeodiff.chemistry.oxides import number_text
from zeodiff.planning.contents import Plan, Recipe
from zeodiff.planning.next_batch.belief import Belief
from zeodiff.planning.next_batch.contents import Proposal
from zeodiff.planning.next_batch.coordinates import COORDINATES
from zeodiff.planning.next_batch.proposals import SEEDS_PERCENT
from zeodiff.planning.next_batch.reasons import nearest_runs, reason
from zeodiff.planning.planner import Planner
from zeodiff.planning.selection import Brief
from zeodiff.planning.selection.stage import selection_of
from zeodiff.products.failure import FAILURE_KINDS

_OXIDE_G_MOL = 60.0  # per T atom, of SiO2 and of AlPO4 alike
_RIVALS, _LEAST_RIVAL = 3, 0.05
_HYDROXIDE_GAP = 0.05


def assembled(
    planner: Planner,
    brief: Brief,
    gels: pd.DataFrame,
    belief: Belief,
    runs: pd.DataFrame,
    cautions: Sequence[Caution],
    first_number: int = 1,
) -> tuple[Plan, list[Proposal]]:
    """`gels` is a settled table with each one's `chance`, `cautions` and `tabulated_oh`."""
    written = gels.assign(OH=gels["tabulated_oh"])[list(GEL_COLUMNS)].astype(float)
    selection = selection_of(written, brief, gels["cautions"].tolist())
    plan = planner.assemble(brief, selection)
    others = belief.probabilities(gels).drop(columns=[belief.column, *FAILURE_KINDS])
    recipes = []
    for place, (recipe, (row, gel)) in enumerate(zip(plan.recipes, gels.iterrows(), strict=True)):
        rivals = others.loc[row].nlargest(_RIVALS)
        recipes.append(
            replace(
                recipe,
                number=first_number + place,
                share=np.nan,  # it stands for no draws
                chance=float(gel["chance"]),
                rivals=rivals[rivals >= _LEAST_RIVAL].to_dict(),
                handling={step: gel[step] for step in ("seed", "ageing", "stirring") if gel[step]},
                cautions=gravest_first([*recipe.cautions, *_remarks(recipe, gel, belief.column)]),
            )
        )
    plan = replace(plan, recipes=recipes, cautions=gravest_first([*cautions, *plan.cautions]))
    proposals = [
        Proposal(plan, recipe, gel, reason(gel, run, belief), run, gel.get("row"))
        for recipe, (_, gel), run in zip(
            recipes, gels.iterrows(), nearest_runs(gels, runs), strict=True
        )
    ]
    return plan, proposals


def _remarks(recipe: Recipe, gel: pd.Series, code: str) -> Iterator[Caution]:
    weighed = recipe.weigh_out
    if gel.get("adds_seeds"):
        grams = SEEDS_PERCENT / 100 * _OXIDE_G_MOL * weighed.t_atoms_mmol / 1000 if weighed else 0
        yield note(
            f"Stir in {f'{number_text(grams, 2)} g of ' if grams else ''}{code} seeds last, which "
            f"is {SEEDS_PERCENT}% of the framework oxides' mass. So little does not explain a "
            f"strong {code} pattern, but it can explain a trace."
        )
    elif gel["is_seeded"]:
        yield note(f"Add seeds: {gel['seed']}.")
    for step, done in (("ageing", "aged"), ("stirring", "stirred")):
        if gel["point"][COORDINATES.index(done)]:
            yield note(f"Keep your {step}: {gel[step]}.")
    is_stated = gel.get("states_oh") and gel["tabulated_oh"] > 0
    if weighed and is_stated and abs(weighed.net_oh_per_t - gel["OH"]) > _HYDROXIDE_GAP:
        yield warning(
            f"Your list gives this gel a net OH/T of {gel['OH']:.2f}, and these reagents give "
            f"{weighed.net_oh_per_t:.2f}. Use your own salts or acid to match it."
        )
