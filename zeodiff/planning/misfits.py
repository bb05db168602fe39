"""A batch goes on without the queries whose OSDA cannot fit."""

from collections.abc import Callable, Sequence

from zeodiff.errors import Misfit
from zeodiff.planning.planner import Planner
from zeodiff.planning.queries import Query


def without_misfits(
    planner: Planner, queries: Sequence[Query], report: Callable[[str], object]
) -> list[Query]:
    """`report` gets each refusal. If no query is left, the last refusal is raised instead."""
    kept = []
    for number, (target, osda) in enumerate(queries, 1):
        try:
            planner.check_fit(target, osda)
            kept.append((target, osda))
        except Misfit as refusal:
            if number == len(queries) and not kept:
                raise
            report(f"Left out {target.typed} with {osda}. {refusal}")
    return kept
