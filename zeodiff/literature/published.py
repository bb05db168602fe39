"""Published routes, and how far a gel is from each of them."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from zeodiff.chemistry.codes import TABLE_PATH
from zeodiff.chemistry.families import families
from zeodiff.chemistry.gel import ELEMENTS
from zeodiff.chemistry.oxides import FRAMEWORK_FORMERS
from zeodiff.data.routes import read_routes, with_corrected_codes
from zeodiff.storage.cache import Cache, file_sha256
from zeodiff.storage.datasets import ZEOSYN, local_data_path

# An amount per T atom that is as good as none. OH is bookkeeping, and second OSDAs and solvents
# are left out so that a route that depends on one is still found, and can be reported.
_TRACES = {name: 0.003 if name in FRAMEWORK_FORMERS else 0.02 for name in ELEMENTS}
_TRACES |= {"F": 0.02, "SDA": 0.02, "H2O": 1.0}
_UNREPORTED_DISTANCE = 0.4


def _coordinates(gels: pd.DataFrame | pd.Series) -> np.ndarray:
    """One unit is a tenfold amount, 50 °C or a thirtyfold time."""
    amounts = np.log10(gels[list(_TRACES)].to_numpy(float) + list(_TRACES.values()))
    time = np.log10(gels["time_h"]) / 1.5
    return np.column_stack([np.atleast_2d(amounts), gels["temperature_C"] / 50, time])


class Literature:
    """`routes` is the table of `read_routes`, with each route's `family` and `paper`."""

    def __init__(self, routes: pd.DataFrame, name: str) -> None:
        # A route without a DOI, such as a lab's own, counts as a paper to itself.
        paper = routes["doi"].where(routes["doi"] != "", "row " + routes.index.astype(str))
        self.routes = routes.assign(family=families(routes), paper=paper)
        self.name = name
        self._points = _coordinates(routes)

    def distances(self, gel: pd.Series) -> pd.Series:
        """From one gel to every route."""
        gaps = self._points - _coordinates(gel)
        squares = np.square(np.nan_to_num(gaps, copy=False, nan=_UNREPORTED_DISTANCE))
        return pd.Series(np.sqrt(squares.sum(axis=1)), index=self.routes.index)

    @cached_property
    def unusual_distance(self) -> float:
        """The distance to another paper's nearest gel that 5% of published gels exceed."""
        papers = self.routes["paper"].factorize()[0]
        points = np.where(np.isnan(self._points), np.nanmedian(self._points, 0), self._points)
        rows = np.linspace(0, len(points) - 1, min(len(points), 200), dtype=int)
        norms = np.square(points).sum(axis=1)
        squares = norms[rows, None] + norms - 2 * points[rows] @ points.T
        nearest = np.where(papers[rows, None] == papers, np.inf, squares).min(axis=1)
        return float(np.sqrt(max(np.quantile(nearest, 0.95, method="lower"), 0)))


def load_literature(path: str | Path | None = None) -> Literature | None:
    """A table of routes, or else ZeoSyn if it is on this machine. Nothing is downloaded."""
    source = Path(path) if path else local_data_path(ZEOSYN)
    if source is None:
        return None
    store = Cache("literature", version=1)
    key = source.suffix + file_sha256(source) + file_sha256(TABLE_PATH)
    if (stored := store.get(key)) is None:
        table = with_corrected_codes(read_routes(source).table)
        stored = {"index": table.index.tolist(), "data": table.to_dict("list")}
        store.put(key, stored)
    return Literature(pd.DataFrame(**stored), source.name)
