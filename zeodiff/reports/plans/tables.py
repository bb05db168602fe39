"""Plans as a table of recipes, a workbook, or JSON."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from zeodiff import __version__
from zeodiff.chemistry.gel import recipe_table
from zeodiff.planning.contents import Plan, Recipe
from zeodiff.planning.selection.precision import significant
from zeodiff.planning.weigh_out import WeighOut
from zeodiff.reports.plans import wording

_DIGITS = 6
Record = dict[str, Any]


def _rounded(table: pd.DataFrame) -> pd.DataFrame:
    floats = table.select_dtypes(float)
    return table.assign(**{name: significant(floats[name].to_numpy(), _DIGITS) for name in floats})


def _query(plan: Plan) -> Record:
    return {"framework": plan.target.typed, "osda": plan.typed_osda}


def _summary(plan: Plan, recipe: Recipe) -> Record:
    weighed, nearest = recipe.weigh_out, recipe.precedents.nearest if recipe.precedents else []
    steps = weighed.table().itertuples() if weighed else []
    return {
        "recipe": recipe.number,
        "share": recipe.share,
        "family": recipe.label,
        "formula": recipe.formula,
        **({"osda2": plan.wishes.osda2} if plan.wishes.osda2 else {}),
        "product": "",  # for the chemist to fill in, after which the table reads as results
        **{step: recipe.handling.get(step, "") for step in ("seed", "ageing", "stirring")},
        "windows": "; ".join(f"{n} {wording.window_text(w)}" for n, w in recipe.windows.items()),
        "weigh_out": "; ".join(
            f"{s.reagent} {s.composition}".strip() + f": {s.grams} g" + f" ({s.how})" * bool(s.how)
            for s in steps
        ),
        "net_oh_per_t": round(weighed.net_oh_per_t, 3) if weighed else math.nan,
        "precedents": " ".join(precedent.doi for precedent in nearest),
        "cautions": " ".join(map(str, plan.cautions_for(recipe))),
    }


def recipes_table(plans: Sequence[Plan]) -> pd.DataFrame:
    """A row for each recipe: the columns of `zeodiff sample`, then the rest of it in words."""
    pairs = [(plan, recipe) for plan in plans for recipe in plan.recipes]
    gels = pd.DataFrame([recipe.gel for _, recipe in pairs]).reset_index(drop=True)
    queries = pd.DataFrame([_query(plan) for plan, _ in pairs])
    summaries = pd.DataFrame([_summary(*pair) for pair in pairs])
    return _rounded(pd.concat([queries, recipe_table(gels), summaries], axis=1))


def _windows(recipe: Recipe) -> list[Record]:
    return [{"parameter": name} | asdict(window) for name, window in recipe.windows.items()]


def _steps(recipe: Recipe) -> list[Record]:
    return recipe.weigh_out.table().to_dict("records") if recipe.weigh_out else []


def _precedents(recipe: Recipe) -> list[Record]:
    nearest = recipe.precedents.nearest if recipe.precedents else []
    return [
        {
            f"published_{name}" if name in ("framework", "osda") else name: value
            for name, value in asdict(p).items()
        }
        | {"other_phases": " ".join(p.other_phases)}
        for p in nearest
    ]


def _recipe_notes(recipe: Recipe) -> list[str]:
    notes = []
    if weighed := recipe.weigh_out:
        notes += [weighed.summary, *weighed.forms, *weighed.notes]
    if recipe.precedents and (phases := wording.other_phases_text(recipe.precedents)):
        notes.append(f"Similar gels also gave {phases}.")
    return notes


def _plan_notes(plan: Plan) -> list[str]:
    asked = [f"Asked for: {words}." for words in wording.requirements(plan)]
    evidence = [wording.training_text(plan), plan.training.accuracy]
    return [*asked, *evidence, *wording.plan_notes(plan)]


def workbook_sheets(plans: Sequence[Plan]) -> dict[str, pd.DataFrame]:
    def rows(records: Callable[[Recipe], Iterable[Record]]) -> list[Record]:
        return [
            _query(plan) | {"recipe": recipe.number} | record
            for plan in plans
            for recipe in plan.recipes
            for record in records(recipe)
        ]

    def notes(plan: Plan) -> Iterator[Record]:
        yield from ({"recipe": "all", "note": text} for text in _plan_notes(plan))
        for recipe in plan.recipes:
            number = {"recipe": recipe.number}
            for caution in plan.cautions_for(recipe):
                yield number | {"note": caution.text, "severity": caution.severity.value}
            yield from (number | {"note": text} for text in _recipe_notes(recipe))

    sheets = {
        "weigh-outs": rows(_steps),
        "windows": rows(_windows),
        "precedents": rows(_precedents),
        "notes": [_query(plan) | note for plan in plans for note in notes(plan)],
    }
    filled = {name: _rounded(pd.DataFrame(records)) for name, records in sheets.items() if records}
    return {"recipes": recipes_table(plans)} | filled


def _weigh_out_record(weighed: WeighOut) -> Record:
    return asdict(weighed) | {
        "cautions": list(map(str, weighed.cautions)),
        "hazards": weighed.hazards,
    }


def _recipe_record(plan: Plan, recipe: Recipe, parameters: Record) -> Record:
    return {
        "recipe": recipe.number,
        "share": recipe.share,
        "family": recipe.family,
        "medium": recipe.medium,
        "formula": recipe.formula,
        "parameters": parameters,
        "handling": recipe.handling,
        "windows": {name: [window.low, window.high] for name, window in recipe.windows.items()},
        "weigh_out": _weigh_out_record(recipe.weigh_out) if recipe.weigh_out else None,
        "precedents": [asdict(p) for p in recipe.precedents.nearest] if recipe.precedents else None,
        "other_phases": recipe.precedents.other_phases if recipe.precedents else None,
        "cautions": list(map(str, plan.cautions_for(recipe))),
    }


def _plan_record(plan: Plan) -> Record:
    parameters = recipe_table(plan.gels).to_dict("records")
    return _query(plan) | {
        "code": plan.target.framework.code,
        "osda_smiles": plan.osda,
        "requirements": wording.requirements(plan),
        "seed": plan.seed,
        "training": asdict(plan.training) | {"accuracy": plan.training.accuracy},
        "notes": wording.plan_notes(plan),
        "cautions": list(map(str, plan.cautions)),
        "recipes": [
            _recipe_record(plan, *pair) for pair in zip(plan.recipes, parameters, strict=True)
        ],
    }


def _strict(value: Any) -> Any:
    """JSON has no infinity, which becomes "inf", and no NaN, which becomes null."""
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, float):
        if math.isnan(value):
            return None
        return "inf" if math.isinf(value) else float(f"{value:.{_DIGITS}g}")
    return value


def plans_json(plans: Sequence[Plan]) -> str:
    content = {"zeodiff": __version__, "plans": list(map(_plan_record, plans))}
    return json.dumps(_strict(content), indent=1, ensure_ascii=False, allow_nan=False)
