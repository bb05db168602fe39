"""Gels as every part of the model reads them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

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
    depth: np.ndarray  # gels × N_DEPTHS
    group: np.ndarray  # gels
    evidence: np.ndarray  # groups × N_PAIR_FEATURES × frameworks

    @property
    def columns(self) -> np.ndarray:
        return np.column_stack([self.gel, self.osda, self.depth])


def inputs_of(
    gels: pd.DataFrame,
    record: Record,
    n_frameworks: int,
    counted_for: Callable[[str], np.ndarray] | None = None,
) -> Inputs:
    """For a table from `with_osdas`. `counted_for` gives the record's entries that a paper sees."""
    papers = gels["paper"] if counted_for else [""] * len(gels)
    keys = pd.MultiIndex.from_arrays([gels["osda"], gels["osda2"], chemistry_of(gels), papers])
    group, groups = keys.factorize()
    likeness, found = cache(record.likeness), []
    for osda, osda2, chemistry, paper in groups:
        counted = counted_for(paper) if counted_for else 1.0
        found.append(record.evidence(osda, osda2, chemistry, n_frameworks, likeness(osda), counted))
    evidence, depths = map(np.array, zip(*found, strict=True))
    return Inputs(gel_features(gels), osda_features(gels), depths[group], group, evidence)
