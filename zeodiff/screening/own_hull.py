"""The lower convex hull of energy over the map, taken over a ranking's own structures."""

import numpy as np
import pandas as pd
from scipy.spatial import ConvexHull

from zeodiff.errors import InputError
from zeodiff.screening.candidates import HULL, OWN_HULL, shortlist_places

_AXES = ["map_1", "map_2", "above_quartz_kj_mol_si"]


def with_own_hull(table: pd.DataFrame) -> pd.DataFrame:
    """Add each row's energy above the hull of all rows, and order the short list by that.

    It works from the table's rounded figures, so a stored ranking gives what a fresh one does.
    """
    if missing := [name for name in (*_AXES, HULL) if name not in table]:
        raise InputError(f"a hull needs the ranking's column {missing[0]}")
    rows = table[_AXES].dropna()
    distances = pd.Series(_above_hull(rows.to_numpy(float)).round(3) + 0.0, rows.index)
    table = table.drop(columns=OWN_HULL, errors="ignore")
    table.insert(list(table).index(HULL) + 1, OWN_HULL, distances)
    return table.assign(shortlist=shortlist_places(table)) if "shortlist" in table else table


def _above_hull(points: np.ndarray) -> np.ndarray:
    if len(points) < 3 or np.linalg.matrix_rank(points[:, :2] - points[0, :2], tol=1e-6) < 2:
        raise InputError("a hull needs at least three structures that are not in line on the map")
    # A point overhead makes a solid of three structures too, and is on no lower face.
    overhead = [*points[:, :2].mean(axis=0), points[:, 2].max() + 1]
    planes = ConvexHull(np.vstack([points, overhead])).equations
    # Under a convex surface, the plane of every other face lies below the face that is there.
    floor = np.full(len(points), -np.inf)
    x, y, energy = points.T.copy()
    for a, b, c, d in planes[planes[:, 2] < -1e-9]:
        np.maximum(floor, -(a * x + b * y + d) / c, out=floor)
    return energy - floor
