"""Frameworks and molecules as the ranker sees them, and how alike two of them are.

A *view* is a matrix with a row for each framework or molecule. Without its docking views, the
ranker knows the literature alone, which is how the benchmark measures what docking adds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from zeodiff.chemistry.framework import Framework
from zeodiff.chemistry.osda_descriptors import graph_blocks
from zeodiff.docking.energies import Energies

Views = dict[str, np.ndarray]
DOCKING_VIEWS = ("probes", "rivals_si", "rivals_osda")
_WIDEST_DEVIATION = 3.0  # so that one wild descriptor does not decide a distance


@dataclass(frozen=True)
class Fit:
    """Quick binding energies in kJ/mol, all of one shape. Zero stands for a misfit."""

    per_osda: np.ndarray
    per_si: np.ndarray

    @classmethod
    def of(cls, energies: Energies) -> "Fit":
        both = energies.kj_mol_osda, energies.kj_mol_si
        return cls(*(np.where(energies.fits, np.minimum(e, -1e-6), 0).astype(float) for e in both))

    def __getitem__(self, index: Any) -> "Fit":
        return Fit(self.per_osda[index], self.per_si[index])


@dataclass(frozen=True)
class Host:
    """One framework. Its views have one row, and its code is None if it has none."""

    code: str | None
    views: Views

    @property
    def is_docked(self) -> bool:
        return "probes" in self.views


def framework_views(frameworks: Sequence[Framework], with_probes: Fit) -> Views:
    """`with_probes` is [framework, probe]: a few fixed molecules, which feel out the pores."""
    blocks = {name: np.array([f.blocks[name] for f in frameworks]) for name in frameworks[0].blocks}
    return blocks | {"probes": with_probes.per_si}


def graph_views(keys: Sequence[str]) -> Views:
    blocks = graph_blocks(keys)
    return {
        "graph": np.sign(blocks["osda_graph"]) * np.log1p(np.abs(blocks["osda_graph"])),
        "fingerprint": blocks["osda_fingerprint"],
    }


def molecule_views(keys: Sequence[str], in_rivals: Fit) -> Views:
    """`in_rivals` is [rival, molecule], for a fixed panel of frameworks."""
    return graph_views(keys) | {
        "rivals_si": in_rivals.per_si.T,
        "rivals_osda": in_rivals.per_osda.T,
    }


def rows_of(views: Views, rows: np.ndarray | slice) -> Views:
    return {name: view[rows] for name, view in views.items()}


def standardised(view: np.ndarray, known: np.ndarray) -> np.ndarray:
    deviations = (view - known.mean(axis=0)) / np.maximum(known.std(axis=0), 1e-3)
    return np.clip(deviations, -_WIDEST_DEVIATION, _WIDEST_DEVIATION)


def _mean_squares(view: np.ndarray, known: np.ndarray) -> np.ndarray:
    both = standardised(view, known), standardised(known, known)
    return cdist(*both, "sqeuclidean") / view.shape[1]


def framework_distances(views: Views, known: Views) -> Views:
    """[framework, known framework], by each way of comparing them."""
    squares = {name: _mean_squares(views[name], known[name]) for name in known}
    distances = {"topology": squares["topology"], "overall": np.sum(list(squares.values()), axis=0)}
    return distances | {name: squares[name] for name in DOCKING_VIEWS if name in squares}


def molecule_distances(views: Views, known: Views) -> np.ndarray:
    """[molecule, known molecule]. Each view adds about 1 between two molecules picked at random."""
    distances = _mean_squares(views["graph"], known["graph"]) / 2
    distances += cdist(views["fingerprint"], known["fingerprint"], "braycurtis") / 0.8
    if "rivals_si" in views:
        distances += _mean_squares(views["rivals_si"], known["rivals_si"]) / 2
    return distances


def by_nearness(distances: np.ndarray, power: float = 1.0) -> np.ndarray:
    """Weights that fall with the place in each row, and sum to 1. Infinitely far counts nothing."""
    places = distances.argsort(axis=-1, kind="stable").argsort(axis=-1)
    weights = np.isfinite(distances) / (places + 2.0 * power) ** power
    return weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-12)
