"""Gels as every part of the model reads them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from zeodiff.products.binding import Hosts
from zeodiff.products.features import gel_features, osda_features
from zeodiff.products.record import Record, chemistry_of

# Beyond this many standard deviations, the networks have nothing to go by.
_FURTHEST = 5.0


@dataclass(frozen=True)
class Scale:
    """Brings columns to a mean of 0 and a spread of at most 1."""

    mean: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, least_spread: float = 0.3) -> "Scale":
        """`least_spread` keeps a rare element from looming large."""
        return cls(values.mean(axis=0), values.std(axis=0).clip(least_spread))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return ((values - self.mean) / self.spread).clip(-_FURTHEST, _FURTHEST).astype(np.float32)


@dataclass(frozen=True)
class Inputs:
    """Gels that share their OSDAs and their chemistry form a group, which has one `evidence`."""

    gel: pd.DataFrame  # gels × features
    osda: np.ndarray  # gels × features
    depth: np.ndarray  # gels × measures of how much the record knows of the OSDA
    group: np.ndarray  # gels
    evidence: np.ndarray  # groups × kinds (the record's, then docking's) × frameworks

    @property
    def columns(self) -> np.ndarray:
        return np.column_stack([self.gel, self.osda, self.depth])


def inputs_of(
    gels: pd.DataFrame,
    record: Record,
    hosts: Hosts,
    counted_for: Callable[[str], np.ndarray] | None = None,
) -> Inputs:
    """For a table from `with_osdas`. `counted_for` gives the record's entries that a paper sees."""
    papers = gels["paper"] if counted_for else [""] * len(gels)
    keys = pd.MultiIndex.from_arrays([gels["osda"], gels["osda2"], chemistry_of(gels), papers])
    group, groups = keys.factorize()
    likeness, found = cache(record.likeness), []
    binding = cache(lambda osda: hosts.binding(osda, record.keys, likeness(osda).sum(axis=0)))
    for osda, osda2, chemistry, paper in groups:
        counted = counted_for(paper) if counted_for else 1.0
        votes, depth = record.evidence(osda, osda2, chemistry, len(hosts), likeness(osda), counted)
        found.append((np.vstack([votes, binding(osda)], dtype=np.float32), depth))
    evidence, depths = map(np.array, zip(*found, strict=True))
    return Inputs(gel_features(gels), osda_features(gels), depths[group], group, evidence)
