"""Draw, vet and choose."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import pandas as pd

from zeodiff.cautions import Caution, note, warning
from zeodiff.chemistry.gel import recipe_table
from zeodiff.errors import InputError
from zeodiff.literature.statistics import Statistics
from zeodiff.models.bounded_pool import ConstrainedDraws
from zeodiff.models.constraints import Constraints
from zeodiff.planning.selection.brief import Brief
from zeodiff.planning.selection.choice import Choice, choose
from zeodiff.planning.selection.evidence import Evidence, gather
from zeodiff.planning.selection.limits import limits_for
from zeodiff.planning.selection.merit import merits
from zeodiff.planning.selection.shares import Shares, shares_of
from zeodiff.planning.selection.vetting import Vetted, vet
from zeodiff.planning.windows import NET_OH
from zeodiff.products.model import ProductModel

# Where more of the draws than this fail a check, the model is asked again for gels that pass it.
_MOST_FAIL = 0.75


@dataclass(frozen=True)
class Selection:
    """The gels of a plan, with the cautions for all of them and for each."""

    choice: Choice
    shares: Shares
    cautions: list[Caution]
    gel_cautions: list[list[Caution]]
    pool: Vetted | None = None  # all the gels that they were chosen from


def select(
    draw: Callable[[Constraints], ConstrainedDraws],
    brief: Brief,
    n: int,
    statistics: Statistics,
    products: ProductModel | None = None,
    seed: int = 0,
    is_new_framework: bool = False,
) -> Selection:
    """At most n distinct gels that pass every check, the best supported first.

    A preference in the wishes, and `products` if it is given, also count in the choice.
    """
    limits = limits_for(brief, statistics)

    def vetted_with(constraints: Constraints) -> tuple[ConstrainedDraws, Evidence, Vetted]:
        draws = draw(constraints)
        evidence = gather(draws.gels, statistics, brief, seed)
        return draws, evidence, vet(evidence.gels, brief, limits, evidence.papers)

    constraints, steered = brief.constraints, set()
    draws, evidence, vetted = vetted_with(constraints)
    while failing := [
        c
        for c, share in vetted.failed.items()
        if _MOST_FAIL < share <= c.steers_up_to and c not in steered
    ]:
        steered.add(failing[0])
        try:
            narrower = _joined(constraints, failing[0].steer(brief))
            if narrower != constraints:
                (draws, evidence, vetted), constraints = vetted_with(narrower), narrower
        except InputError:
            continue  # the chemist, or the model, rules that way out
    _refuse_if_empty(vetted)
    evidence = evidence.keeping(vetted.gels)
    choice = choose(
        evidence,
        n,
        lambda gels: merits(gels, brief, products),
        not brief.wishes.prefer,
        is_new_framework,
    )
    shares = shares_of(choice.gels, evidence, _parameters(evidence.gels, brief))
    cautions = [warning(text) for text in draws.warnings]
    if (count := len(choice.gels)) < n:
        are = "recipe is" if count == 1 else "recipes are"
        cautions.append(note(f"Only {count} {are} both distinct and well enough supported to run."))
    own = [vetted.cautions(row) for row in choice.gels.index]
    return Selection(choice, shares, cautions, own, vetted)


def selection_of(gels: pd.DataFrame, brief: Brief, gel_cautions: list[list[Caution]]) -> Selection:
    """These gels just as they are, which were checked and chosen elsewhere."""
    return Selection(Choice(gels), Shares.of_all(_parameters(gels, brief)), [], gel_cautions)


def _joined(constraints: Constraints, more: Constraints) -> Constraints:
    present, absent = {*constraints.present, *more.present}, {*constraints.absent, *more.absent}
    return replace(constraints, present=present, absent=absent)


def _parameters(gels: pd.DataFrame, brief: Brief) -> pd.DataFrame:
    """The recipe table, with the net hydroxide in place of the tabulated one."""
    table = recipe_table(gels).assign(**{"OH/T": brief.basicity(gels)["net_oh"].clip(lower=0)})
    return table.rename(columns={"OH/T": NET_OH})


def _refuse_if_empty(vetted: Vetted) -> None:
    if not vetted.gels.empty:
        return
    essential = [check for check in vetted.failed if check.is_essential]
    if not essential:
        raise InputError("no recipe can be recommended: no gel meets the constraints")
    check = max(essential, key=lambda check: (bool(check.remedy), vetted.failed[check]))
    raise InputError(f"no recipe can be recommended. {check.fault} {check.remedy}".strip())
