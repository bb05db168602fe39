"""Draw, vet and choose."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import pandas as pd

from zeodiff.cautions import Caution, note, warning
from zeodiff.chemistry.gel import recipe_table
from zeodiff.errors import InputError
from zeodiff.models.bounded_pool import ConstrainedDraws
from zeodiff.models.constraints import Constraints
from zeodiff.planning.selection.brief import Brief
from zeodiff.planning.selection.choice import Choice, choose
from zeodiff.planning.selection.vetting import Vetted, vet
from zeodiff.planning.windows import NET_OH

# Where more of the draws than this fail a check, the model is asked again for gels that pass it.
_MOST_FAIL = 0.75


@dataclass(frozen=True)
class Selection:
    """The gels of a plan, with the cautions for all of them and for each."""

    choice: Choice
    cautions: list[Caution]
    gel_cautions: list[list[Caution]]
    pool: Vetted | None = None  # all the gels that they were chosen from


def select(draw: Callable[[Constraints], ConstrainedDraws], brief: Brief, n: int) -> Selection:
    """At most n gels that stand for the draws which pass every check."""
    constraints = brief.constraints
    draws = draw(constraints)
    vetted, steered = vet(draws.gels, brief), set()
    while failing := [
        c for c, share in vetted.failed.items() if share > _MOST_FAIL and c not in steered
    ]:
        steered.add(failing[0])
        try:
            narrower = _joined(constraints, failing[0].steer(brief))
            if narrower != constraints:
                draws, constraints = draw(narrower), narrower
                vetted = vet(draws.gels, brief)
        except InputError:
            continue  # the chemist, or the model, rules that way out
    _refuse_if_empty(vetted)
    choice = choose(vetted.gels, n, _parameters(vetted.gels, brief))
    cautions = [warning(text) for text in draws.warnings]
    if (count := len(choice.gels)) < n:
        cautions.append(note(f"The draws hold only {count} distinct recipe{'s' * (count != 1)}."))
    return Selection(choice, cautions, [vetted.cautions(row) for row in choice.gels.index], vetted)


def select_all(gels: pd.DataFrame, brief: Brief) -> Selection:
    """Each of these gels that passes every check, in their order and under their own index."""
    vetted = vet(gels, brief)
    _refuse_if_empty(vetted)
    choice = Choice.of_all(vetted.gels, _parameters(vetted.gels, brief))
    return Selection(choice, [], [vetted.cautions(row) for row in choice.gels.index])


def selection_of(gels: pd.DataFrame, brief: Brief, gel_cautions: list[list[Caution]]) -> Selection:
    """These gels just as they are, which were checked and chosen elsewhere."""
    return Selection(Choice.of_all(gels, _parameters(gels, brief)), [], gel_cautions)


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
