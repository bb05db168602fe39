"""Neighbours, coincident atoms and connectivity in a periodic cell."""

from dataclasses import dataclass
from operator import mul

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree


@dataclass(frozen=True)
class Pairs:
    """Directed pairs: atom `second`, moved by `shifts` cells, lies `vectors` from atom `first`."""

    first: np.ndarray
    second: np.ndarray
    shifts: np.ndarray
    vectors: np.ndarray

    def __getitem__(self, keep: np.ndarray) -> "Pairs":
        return Pairs(self.first[keep], self.second[keep], self.shifts[keep], self.vectors[keep])

    @property
    def distances(self) -> np.ndarray:
        return np.linalg.norm(self.vectors, axis=1)


def pairs_within(positions: np.ndarray, cell: np.ndarray, cutoff_a: float) -> Pairs:
    """Every pair closer than the cutoff, both ways round, periodic images included.

    Vesin would do this, but it imports torch, which costs each worker 1.3 s and 200 MB.
    """
    fractional = positions @ np.linalg.inv(cell)
    wraps = np.floor(fractional).astype(int)
    inside = (fractional - wraps) @ cell
    atoms, images = images_within(fractional - wraps, cell, cutoff_a)
    points = inside[atoms] + images @ cell
    near = KDTree(inside).sparse_distance_matrix(KDTree(points), cutoff_a, output_type="ndarray")
    near = near[near["i"] != near["j"]]
    near = near[np.argsort(near["i"], kind="stable")]
    first, found = near["i"], near["j"]
    shifts = images[found] + wraps[first] - wraps[atoms[found]]
    return Pairs(first, atoms[found], shifts, points[found] - inside[first])


def images_within(
    fractional: np.ndarray, cell: np.ndarray, margin_a: float
) -> tuple[np.ndarray, np.ndarray]:
    """The atoms in the cell, then their images in a margin around it: which atom, in which cell."""
    atoms = np.arange(len(fractional))
    images = np.zeros((len(atoms), 3), dtype=int)
    for axis, margin in enumerate(margin_a * np.linalg.norm(np.linalg.inv(cell), axis=0)):
        reach = int(np.ceil(margin))
        steps = np.array(sorted(range(-reach, reach + 1), key=abs))
        moved = fractional[atoms, axis] + steps[:, None]
        step, kept = np.nonzero(np.abs(moved - 0.5) <= 0.5 + margin)
        atoms, images = atoms[kept], images[kept]
        images[:, axis] = steps[step]
    return atoms, images


def merge_close(
    positions: np.ndarray, cell: np.ndarray, kinds: np.ndarray, within_a: float, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Join atoms of one kind that nearly coincide: each atom's group, and the groups' centres."""
    pairs = pairs_within(positions, cell, within_a)
    pairs = pairs[kinds[pairs.first] == kinds[pairs.second]]
    if len(pairs.first) == 0:
        return np.arange(len(kinds)), positions
    links = (np.ones(len(pairs.first), bool), (pairs.first, pairs.second))
    groups = connected_components(coo_array(links, shape=(len(kinds),) * 2), directed=False)[1]
    leaders = positions[np.unique(groups, return_index=True)[1]]
    offsets = (positions - leaders[groups]) @ np.linalg.inv(cell)
    sums = np.zeros_like(leaders)
    np.add.at(sums, groups, weights[:, None] * (offsets - offsets.round()) @ cell)
    return groups, leaders + sums / np.bincount(groups, weights)[:, None]


class Percolation:
    """Union-find that knows in how many independent directions each cluster is endless."""

    def __init__(self, count: int) -> None:
        self._root = list(range(count))
        self._members = [[node] for node in range(count)]
        self._image = [(0, 0, 0)] * count
        self._periods: dict[int, list[tuple[int, int, int]]] = {}

    def join(self, first: int, second: int, shift: list[int]) -> int:
        """Link `first` to the image of `second` at `shift`; return their dimensionality."""
        (a, b, c), (d, e, f) = self._image[first], self._image[second]
        x, y, z = a + shift[0] - d, b + shift[1] - e, c + shift[2] - f
        kept, absorbed = self._root[first], self._root[second]
        if kept == absorbed:
            if x or y or z:
                self._add_period(kept, (x, y, z))
            return self.dimensionality(first)
        if len(self._members[kept]) < len(self._members[absorbed]):
            kept, absorbed, x, y, z = absorbed, kept, -x, -y, -z
        for node in self._members[absorbed]:
            a, b, c = self._image[node]
            self._root[node], self._image[node] = kept, (a + x, b + y, c + z)
        self._members[kept] += self._members[absorbed]
        self._members[absorbed] = []
        for period in self._periods.pop(absorbed, []):
            self._add_period(kept, period)
        return self.dimensionality(first)

    def dimensionality(self, node: int) -> int:
        return len(self._periods.get(self._root[node], ()))

    def _add_period(self, root: int, period: tuple[int, int, int]) -> None:
        periods = self._periods.setdefault(root, [])
        if len(periods) < 3 and _is_independent(period, periods):
            periods.append(period)


def _is_independent(period: tuple[int, int, int], others: list[tuple[int, int, int]]) -> bool:
    if not others:
        return True
    (x, y, z), (a, b, c) = period, others[0]
    normal = (y * c - z * b, z * a - x * c, x * b - y * a)
    return any(normal) if len(others) == 1 else sum(map(mul, normal, others[1])) != 0


def dimensionalities(
    count: int, first: np.ndarray, second: np.ndarray, shifts: np.ndarray
) -> np.ndarray:
    """For each node of a periodic graph: 0 in a cluster, 1 in a chain, 2 in a layer, 3 in a net."""
    percolation = Percolation(count)
    for link in zip(first.tolist(), second.tolist(), shifts.tolist(), strict=True):
        percolation.join(*link)
    return np.array([percolation.dimensionality(node) for node in range(count)], dtype=int)
