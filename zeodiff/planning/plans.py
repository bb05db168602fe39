"""From a target and an OSDA to a few recipes, each with its weigh-out and its evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from zeodiff.chemistry.families import families, media
from zeodiff.chemistry.framework import Framework
from zeodiff.chemistry.gel import recipe_table
from zeodiff.chemistry.names import osda_label, resolve_osda
from zeodiff.chemistry.oxides import oxide_formula
from zeodiff.chemistry.target import Target, find_target
from zeodiff.errors import InputError, naming
from zeodiff.literature.evidence import (
    literature_cautions,
    structural_cautions,
    training_of,
    usual_products,
)
from zeodiff.literature.precedents import comparable_routes, find_precedents
from zeodiff.literature.published import Literature, load_literature
from zeodiff.models.constrained_draws import draw_constrained
from zeodiff.models.constraints import Constraints
from zeodiff.models.recipe_model import RecipeModel, load_model
from zeodiff.planning.choice import Choice, choose
from zeodiff.planning.contents import Plan, Recipe
from zeodiff.planning.precision import to_bench_precision
from zeodiff.planning.weigh_out import Bench, CannotWeigh, WeighOut, weigh_out
from zeodiff.planning.windows import windows_of
from zeodiff.planning.wishes import Wishes

DRAWS = 2000
MAX_RECIPES = 100
MAX_RECIPES_IN_ALL = 20_000
_LONGEST_LABEL = 15


def choose_recipes(
    model: RecipeModel,
    framework: Framework,
    osda: str,
    constraints: Constraints,
    n: int = 10,
    seed: int = 0,
) -> tuple[Choice, tuple[str, ...]]:
    """n rounded gels that stand for many draws, and any warnings about those draws."""
    draws = draw_constrained(model, framework, osda, constraints, DRAWS, seed)
    return choose(to_bench_precision(draws.gels, constraints.satisfied), n), draws.warnings


@dataclass(frozen=True)
class Planner:
    """What stays the same from one plan to the next."""

    model: RecipeModel
    literature: Literature | None
    bench: Bench
    wishes: Wishes
    n: int = 10
    seed: int = 0

    def __post_init__(self) -> None:
        if not 1 <= self.n <= MAX_RECIPES:
            raise InputError(f"a plan has from 1 to {MAX_RECIPES} recipes, not {self.n}")

    def plan(self, target: Target, osda: str) -> Plan:
        key, code = resolve_osda(osda), target.framework.code
        if self.wishes.osda2 and not key:
            raise InputError("a second OSDA needs a first: give it with --osda")
        constraints = self.wishes.constraints(target.material, key)
        choice, warnings = choose_recipes(
            self.model, target.framework, key, constraints, self.n, self.seed
        )
        recipes = self._recipes(choice, target, osda if key else "")

        cautions, published, shared = list(warnings), None, ""
        if len(recipes) < self.n:
            cautions.append(f"The draws hold only {len(recipes)} distinct recipes.")
        if self.literature:
            kinds = {recipe.family for recipe in recipes}
            published, shared = comparable_routes(
                self.literature, kinds, code, key, target.neighbours
            )
            cautions += literature_cautions(target, choice.gels, published, shared)
            cautions += usual_products(self.literature, code, key)
        return Plan(
            target=target,
            typed_osda=osda if key else "",
            osda=key,
            wishes=self.wishes,
            seed=self.seed,
            recipes=recipes,
            training=training_of(self.model.provenance, code, key),
            cautions=cautions,
            published=published,
            published_share=shared,
            literature_name=self.literature.name if self.literature else "",
        )

    def plan_all(self, queries: Sequence[tuple[Target, str]]) -> list[Plan]:
        if len(queries) * self.n > MAX_RECIPES_IN_ALL:
            raise InputError(
                f"{len(queries) * self.n:,} recipes in all is over the limit of "
                f"{MAX_RECIPES_IN_ALL:,}"
            )
        if len(queries) == 1:
            return [self.plan(*queries[0])]
        plans = []
        for target, osda in tqdm(queries, "Planning", unit="plan", leave=False, disable=None):
            with naming(f"{target.typed} with {osda or 'no OSDA'}"):
                plans.append(self.plan(target, osda))
        return plans

    def _recipes(self, choice: Choice, target: Target, osda: str) -> list[Recipe]:
        key, wishes, recipes = resolve_osda(osda), self.wishes, []
        table, kinds, mediums = recipe_table(choice.gels), families(choice.gels), media(choice.gels)
        for position, (row, gel) in enumerate(choice.gels.iterrows()):
            cautions, weighed, precedents = structural_cautions(target, gel), None, None
            try:
                weighed = weigh_out(
                    gel,
                    self.bench,
                    osda=osda,
                    osda2=wishes.osda2,
                    solvent=wishes.solvent,
                    acid=wishes.acid,
                )
            except CannotWeigh as error:
                cautions.append(f"No weigh-out. {error}")
            if self.literature:
                precedents = find_precedents(
                    self.literature, gel, target.framework.code, key, target.neighbours
                )
                cautions += precedents.remarks
            recipes.append(
                Recipe(
                    number=position + 1,
                    gel=gel,
                    share=float(choice.shares[position]),
                    family=kinds[row],
                    medium=mediums[row],
                    formula=oxide_formula(gel, _labels(key, wishes, weighed)),
                    windows=windows_of(table.loc[row], choice.low.loc[row], choice.high.loc[row]),
                    weigh_out=weighed,
                    precedents=precedents,
                    cautions=cautions,
                )
            )
        return recipes


def _labels(osda: str, wishes: Wishes, weighed: WeighOut | None) -> dict[str, str]:
    """What a formula calls each organic and the fluoride: the form weighed, if there is one."""
    name = osda_label(osda) or osda
    labels = {"SDA": name, "SDA2": wishes.osda2, "solvent": wishes.solvent, "acid": wishes.acid}
    labels |= weighed.labels if weighed else {}
    if name and (name == osda or len(name) > _LONGEST_LABEL):  # the plan's title has it in full
        labels["SDA"] = labels["SDA"].replace(name, "OSDA")
    return labels


def suggest(
    target: str | Path,
    osda: str,
    wishes: Wishes | None = None,
    bench: Bench | None = None,
    n: int = 10,
    model: RecipeModel | str | Path | None = None,
    seed: int = 0,
) -> Plan:
    """A plan for a framework code, material or structure file, with an OSDA or "none"."""
    loaded = model if isinstance(model, RecipeModel) else load_model(model)
    planner = Planner(loaded, load_literature(), bench or Bench(), wishes or Wishes(), n, seed)
    return planner.plan(find_target(target), osda)
