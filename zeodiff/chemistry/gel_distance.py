"""How unlike two gels are. One unit is a tenfold amount, 50 °C or a thirtyfold time."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from zeodiff.chemistry.gel import ELEMENTS
from zeodiff.chemistry.oxides import FRAMEWORK_FORMERS

# An amount per T atom that is as good as none. OH is bookkeeping, and second OSDAs and solvents
# are left out so that a route that depends on one is still found, and can be reported.
_TRACES = {name: 0.003 if name in FRAMEWORK_FORMERS else 0.02 for name in ELEMENTS}
_TRACES |= {"F": 0.02, "SDA": 0.02, "H2O": 1.0}
_UNIT_TEMPERATURE_C = 50
_UNIT_TIME_DECADES = 1.5
_UNREPORTED_GAP = 0.4


def gel_coordinates(gels: pd.DataFrame | pd.Series) -> np.ndarray:
    """Points (gels × coordinates) for a gel table or one row of it. NaN is unreported."""
    amounts = np.log10(gels[list(_TRACES)].to_numpy(float) + list(_TRACES.values()))
    temperature = gels["temperature_C"] / _UNIT_TEMPERATURE_C
    time = np.log10(gels["time_h"]) / _UNIT_TIME_DECADES
    return np.column_stack([np.atleast_2d(amounts), temperature, time])


def coordinate_distances(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """`gel_distances` for points from `gel_coordinates`, which a caller may keep."""
    whole = ~(np.isnan(ours).any(axis=0) | np.isnan(theirs).any(axis=0))
    varying = whole & ((ours != ours[:1]).any(axis=0) | (theirs != ours[:1]).any(axis=0))
    squares = cdist(ours[:, varying], theirs[:, varying], "sqeuclidean")
    for column in np.flatnonzero(~whole):
        gaps = ours[:, column, None] - theirs[:, column]
        squares += np.nan_to_num(gaps, copy=False, nan=_UNREPORTED_GAP) ** 2
    return np.asarray(np.sqrt(squares))


def gel_distances(ours: pd.DataFrame | pd.Series, theirs: pd.DataFrame | pd.Series) -> np.ndarray:
    """The distance from each of our gels (rows) to each of theirs (columns).

    Parameters
    ----------
    ours, theirs
        Gel tables, or single rows. A value that either leaves unreported counts as a gap of 0.4.

    Examples
    --------
    >>> from zeodiff.chemistry.gel import per_t_atom
    >>> gels = per_t_atom(pd.DataFrame({"Si": 1, "temperature_C": [150, 175], "time_h": 48}))
    >>> gel_distances(gels.iloc[0], gels).tolist()
    [[0.0, 0.5]]
    """
    return coordinate_distances(gel_coordinates(ours), gel_coordinates(theirs))
