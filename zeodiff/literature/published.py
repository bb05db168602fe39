"""Published routes, and how far a gel is from each of them."""

from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from zeodiff.chemistry.codes import TABLE_PATH
from zeodiff.chemistry.families import families
from zeodiff.chemistry.gel_distance import coordinate_distances, gel_coordinates
from zeodiff.data.routes import read_routes, with_corrected_codes
from zeodiff.storage.cache import Cache, file_sha256
from zeodiff.storage.datasets import ZEOSYN, local_data_path


class Literature:
    """`routes` is the table of `read_routes`, with each route's `family` and `paper`."""

    def __init__(self, routes: pd.DataFrame, name: str) -> None:
        # A route without a DOI, such as a lab's own, has no paper, so `nunique` does not count it.
        paper = routes["doi"].astype(object).where(routes["doi"] != "", None)
        self.routes = routes.assign(family=families(routes), paper=paper)
        self.name = name
        self._points = gel_coordinates(routes)

    def distances(self, gel: pd.Series) -> pd.Series:
        """From one gel to every route."""
        distances = coordinate_distances(gel_coordinates(gel), self._points)[0]
        return pd.Series(distances, index=self.routes.index)

    @cached_property
    def unusual_distance(self) -> float:
        """The distance to another paper's nearest gel that 5% of published gels exceed."""
        papers = self.routes["paper"].factorize()[0]  # all the unpublished are one source
        table = pd.DataFrame(self._points)
        points = table.fillna(table.median()).fillna(0).to_numpy()
        rows = np.linspace(0, len(points) - 1, min(len(points), 200), dtype=int)
        distances = coordinate_distances(points[rows], points)
        nearest = np.where(papers[rows, None] == papers, np.inf, distances).min(axis=1)
        return float(np.quantile(nearest, 0.95, method="lower"))


def load_literature(path: str | Path | None = None) -> Literature | None:
    """A table of routes, or else ZeoSyn if it is on this machine. Nothing is downloaded."""
    source = Path(path) if path else local_data_path(ZEOSYN)
    if source is None:
        return None
    return _literature(source, source.suffix + file_sha256(source) + file_sha256(TABLE_PATH))


@lru_cache(maxsize=1)  # it stays warm from one job to the next
def _literature(source: Path, key: str) -> Literature:
    store = Cache("literature", version=1)
    if (stored := store.get(key)) is None:
        table = with_corrected_codes(read_routes(source).table)
        stored = {"index": table.index.tolist(), "data": table.to_dict("list")}
        store.put(key, stored)
    return Literature(pd.DataFrame(**stored), source.name)
