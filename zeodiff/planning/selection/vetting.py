"""Repair a table of gels, round them for the bench, and drop those that are still in doubt."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from zeodiff.cautions import Caution, warning
from zeodiff.chemistry.gel import GEL_COLUMNS
from zeodiff.planning.selection import base_checks, element_checks
from zeodiff.planning.selection.brief import Brief
from zeodiff.planning.selection.check import Check
from zeodiff.planning.selection.precision import to_bench_precision

# In the order of their repairs.
CHECKS: tuple[Check, ...] = (
    element_checks.OwnElements(),
    element_checks.NoStrayMetal(),
    element_checks.EvenRingsForPhosphates(),
    base_checks.AlkaliFreeTiAndSn(),
    base_checks.Mineraliser(),
    base_checks.NetHydroxide(),
    base_checks.NoOverdosedBase(),
    base_checks.NeutralisedPhosphate(),
)


@dataclass(frozen=True)
class Vetted:
    gels: pd.DataFrame  # those that are left, under their own index
    failed: dict[Check, float]  # the share of all the gels that failed each check, if any did
    marks: dict[Caution, pd.Series]  # the gels that each caution goes with

    def cautions(self, row: object) -> list[Caution]:
        return [caution for caution, marked in self.marks.items() if marked[row]]


def _repaired(gels: pd.DataFrame, check: Check, brief: Brief) -> pd.DataFrame:
    """A repair may not take a gel outside the constraints."""
    mended = check.repair(gels, brief)
    if mended is gels:
        return gels
    harmed = pd.Series(brief.admits(gels) & ~brief.admits(mended), gels.index)
    return mended.mask(harmed, gels, axis=0) if harmed.any() else mended


def vet(
    gels: pd.DataFrame, brief: Brief, limits: Sequence[Check] = (), papers: pd.Series | None = None
) -> Vetted:
    """The gels that can be recommended, which may be none.

    Parameters
    ----------
    gels
        A gel table with no unreported value and no repeat in its index.
    brief
        What was asked for.
    limits
        Further checks, which make no repair.
    papers
        For each gel, how many papers agree on it.
    """
    gels, marks, failed = gels[list(GEL_COLUMNS)], {}, {}
    for check in CHECKS:
        before, gels = gels, _repaired(gels, check, brief)
        if check.repair_note:
            marks[check.repair_note] = pd.Series(~np.isclose(gels, before).all(axis=1), gels.index)
    gels = to_bench_precision(gels, brief.admits)
    for check in (check for check in CHECKS if check.repairs_exactly):
        gels = _repaired(gels, check, brief)

    kept = pd.Series(brief.admits(gels), gels.index)
    for check in [*sorted(CHECKS, key=lambda check: not check.is_essential), *limits]:
        fails, is_waived = check.fails(gels, brief), check.is_waived(brief)
        if check.spares_common_gels and papers is not None:
            fails = fails & (papers == 0)
        if fails.any() and not is_waived:
            failed[check] = float(fails.mean())
        is_unavoidable = (kept & ~fails).sum() < check.least_share * kept.sum()
        if is_waived or (is_unavoidable and not check.is_essential):
            marks[warning(f"{check.fault} {check.remedy}".strip())] = fails
        else:
            kept &= ~fails
    return Vetted(gels[kept], failed, marks)
