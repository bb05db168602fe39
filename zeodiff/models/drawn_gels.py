"""Whatever table a generator drew, as whole gels."""

import numpy as np
import pandas as pd

from zeodiff.chemistry.gel import (
    CONDITIONS,
    GEL_COLUMNS,
    PARAMETERS,
    T_ATOMS,
    T_RATIOS,
    gels_of,
    per_t_atom,
    ratios,
    recipe_table,
)
from zeodiff.errors import InputError

_RATIO_TOLERANCE = 0.01


def as_recipes(drawn: pd.DataFrame) -> pd.DataFrame:
    """A recipe table, from one of those or from amounts of components."""
    if set(PARAMETERS) <= set(drawn):
        return drawn
    unknown = [name for name in drawn if name not in GEL_COLUMNS]
    missing = [name for name in CONDITIONS if name not in drawn]
    if unknown or missing:
        fault = f"a column {unknown[0]!r}" if unknown else f"no column {missing[0]!r}"
        raise InputError(
            f"the model's draws have {fault}; give the twelve parameters, or else components such "
            "as Si, Al and H2O with temperature_C and time_h"
        )
    return recipe_table(per_t_atom(drawn))


def whole_gels(drawn: pd.DataFrame) -> pd.DataFrame:
    """A gel table of the draws that describe a gel in full, with nothing unreported."""
    recipes = as_recipes(drawn)
    gels = gels_of(recipes)
    if not any(f"{name}/T" in recipes for name in T_ATOMS):
        gels[["Si", "Al", "P", "Ge", "B"]] = _t_atoms(recipes)
    possible = (np.isfinite(gels) & (gels >= 0)).all(axis=1)
    heated = (gels[list(CONDITIONS)] > 0).all(axis=1)
    return gels[possible & heated & (gels[list(T_ATOMS)].sum(axis=1) > 0)]


def _t_atoms(recipes: pd.DataFrame) -> pd.DataFrame:
    """The T atoms that the four ratios stand for. NaN where they contradict each other."""
    stated = recipes[list(T_RATIOS)]
    has_silicon = stated["Si/Al"] > 0
    atoms = pd.DataFrame({"Si": has_silicon.astype(float)})
    for element in ("Al", "Ge", "B"):
        atoms[element] = (1 / stated[f"Si/{element}"]).where(has_silicon, float(element == "Al"))
    atoms["P"] = (atoms["Al"] / stated["Al/P"]).where(atoms["Al"] > 0, 0.0)
    gels = per_t_atom(atoms)
    agree = np.isclose(ratios(gels)[list(T_RATIOS)], stated, rtol=_RATIO_TOLERANCE).all(axis=1)
    return gels[["Si", "Al", "P", "Ge", "B"]].where(pd.Series(agree, gels.index), axis=0)
