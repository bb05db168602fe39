"""Checks on which elements a gel holds."""

import numpy as np
import pandas as pd

from zeodiff.chemistry.gel import OTHER_METALS, per_t_atom
from zeodiff.chemistry.oxides import is_phosphate
from zeodiff.chemistry.target import Target
from zeodiff.models.constraints import Constraints
from zeodiff.planning.selection.brief import Brief
from zeodiff.planning.selection.check import Check

# ZeoSyn lists the metal of an amine complex among a gel's elements, and it is nearly always one of
# these. So the model draws them for any OSDA that looks like such a ligand.
_COMPLEXED = frozenset({"Cu", "Ni"})


class OwnElements(Check):
    """A complex brings its own metal, and a salt its own fluoride or alkali."""

    fault = "The OSDA brings more of an element than the constraints allow."
    remedy = "Widen the bounds, or choose another form of the OSDA."
    is_essential = True
    repairs_exactly = True

    def repair(self, gels: pd.DataFrame, brief: Brief) -> pd.DataFrame:
        if not brief.carried:
            return gels
        gels = gels.copy()
        for element, brought in brief.carried_amounts(gels).items():
            is_only_source = element in OTHER_METALS and element not in brief.asked
            gels[element] = brought if is_only_source else np.maximum(gels[element], brought)
        return per_t_atom(gels)

    def fails(self, gels: pd.DataFrame, brief: Brief) -> pd.Series:
        brought = brief.carried_amounts(gels)
        return (gels[brought.columns] < brought * (1 - 1e-9)).any(axis=1)


class NoStrayMetal(Check):
    """No metal from another OSDA's complex. Beside a complex, none that was not asked for."""

    fault = "The gel holds a metal that was not asked for."
    remedy = "Require that metal, if you want it."
    is_essential = True

    def repair(self, gels: pd.DataFrame, brief: Brief) -> pd.DataFrame:
        """One complex stands in for another."""
        swapped = _COMPLEXED & _strays(brief) if _has_complex(brief) else ()
        return gels.assign(**dict.fromkeys(swapped, 0.0)) if swapped else gels

    def fails(self, gels: pd.DataFrame, brief: Brief) -> pd.Series:
        return (gels[sorted(_strays(brief))] > 0).any(axis=1)

    def steer(self, brief: Brief) -> Constraints:
        return Constraints(absent=_strays(brief))


def _has_complex(brief: Brief) -> bool:
    return not brief.carried.keys().isdisjoint(OTHER_METALS)


def _strays(brief: Brief) -> set[str]:
    metals = set(OTHER_METALS if _has_complex(brief) else _COMPLEXED)
    return metals - brief.asked - brief.carried.keys()


class EvenRingsForPhosphates(Check):
    fault = (
        "The framework has odd rings, in which Al and P cannot alternate, so a phosphate is "
        "unlikely to form it."
    )

    def fails(self, gels: pd.DataFrame, brief: Brief) -> pd.Series:
        return is_phosphate(gels) & has_odd_rings(brief.target)

    def is_waived(self, brief: Brief) -> bool:
        return "P" in brief.asked

    def steer(self, brief: Brief) -> Constraints:
        return Constraints(absent=["P"])


def has_odd_rings(target: Target) -> bool:
    return any(size % 2 for size in target.framework.descriptors["ring_sizes"])
