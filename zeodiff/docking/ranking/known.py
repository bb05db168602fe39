"""The published frameworks and molecules, and where other molecules stand among them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from zeodiff.docking.ranking.record import Record
from zeodiff.docking.ranking.views import (
    Host,
    Views,
    by_nearness,
    molecule_distances,
    rows_of,
    standardised,
)

_ANALOGUE_FALL_OFF = 1.5  # the nearest ten analogues have about half of the weight


@dataclass(frozen=True, eq=False)
class Candidates:
    """Molecules to be scored. `m` counts them, and `M` the published ones."""

    views: Views
    graph: np.ndarray  # [m, descriptor], standardised
    own: np.ndarray  # [m]: its place among the published, or -1
    analogues: np.ndarray  # [m, M]: weights over the published molecules other than itself

    def of_itself(self, values: np.ndarray, unpublished: float = 0.0) -> np.ndarray:
        """From a value for each published molecule to one for each candidate."""
        return np.where(self.own >= 0, values[self.own], unpublished)


@dataclass(frozen=True, eq=False)
class Known:
    """The views' rows follow `record.frameworks` and `record.osdas`."""

    record: Record
    frameworks: Views
    molecules: Views
    probes: list[str]  # molecules that are docked in every framework, to compare those by
    panel: list[str]  # frameworks in which every molecule is docked, to see what it prefers

    def host(self, code: str) -> Host:
        row = self.record.frameworks.index(code)
        return Host(code, rows_of(self.frameworks, slice(row, row + 1)))

    def candidates(self, keys: Sequence[str], views: Views) -> Candidates:
        own = pd.Index(self.record.osdas).get_indexer(keys)
        distances = molecule_distances(views, self.molecules)
        distances[own >= 0, own[own >= 0]] = np.inf
        graph = standardised(views["graph"], self.molecules["graph"])
        return Candidates(views, graph, own, by_nearness(distances, _ANALOGUE_FALL_OFF))
