"""The known frameworks most like a net. No length enters, so every geometry of it has the same."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from zeodiff.chemistry.codes import distinct_codes, shipped_table

CHANNEL_RINGS: tuple[str, ...] = ("channel_ring_1d", "channel_ring_2d", "channel_ring_3d")
LAST_SHELL = 6
# Each group of descriptors counts equally.
_GROUPS = (
    r"channel_ring_\dd",
    r"log_rings_[3-7]_per_t",  # the faces of cages
    r"shell_\d",  # the coordination sequence, which follows the density
    r"angles_in_circuit_.*|t_with_.*",  # the kinds of T site
)
_NO_CHANNEL_RING = 6
Nearest = list[tuple[str, float]]


def nearest_nets(values: Mapping[str, Any], code: str | None, k: int) -> Nearest:
    """The k nearest codes but its own, from a net's channel rings and its `topology` block."""
    names, known, weights = _known()
    distances = np.sqrt((known - _vector(values, names)) ** 2 @ weights)
    nearest = np.argsort(distances, kind="stable")[: k + 1]
    ranked = [(distinct_codes()[row], float(distances[row])) for row in nearest]
    return [pair for pair in ranked if pair[0] != code][:k]


def _vector(values: Mapping[str, Any], names: list[str]) -> np.ndarray:
    # From 8 to 10 T atoms is a greater step than from 18 to 20.
    rings = {name: np.log(values[name] or _NO_CHANNEL_RING) for name in CHANNEL_RINGS}
    return np.array([rings.get(name, values[name]) for name in names])


@cache
def _known() -> tuple[list[str], np.ndarray, np.ndarray]:
    columns = shipped_table()["columns"]["topology"]
    groups = [[n for n in (*CHANNEL_RINGS, *columns) if re.fullmatch(g, n)] for g in _GROUPS]
    names = [name for group in groups for name in group]
    records = [shipped_table()["frameworks"][code] for code in distinct_codes()]
    rows = [
        r["descriptors"] | dict(zip(columns, r["blocks"]["topology"], strict=True)) for r in records
    ]
    known = np.array([_vector(row, names) for row in rows])
    shares = np.array([1 / len(group) / len(groups) for group in groups for _ in group])
    return names, known, shares / known.var(axis=0)
