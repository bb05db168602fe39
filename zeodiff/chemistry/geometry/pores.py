"""Pore sizes and volumes from the Voronoi network of the atoms, with no grid and no sampling."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from ase import Atoms

from zeodiff.chemistry.geometry.kernel.delaunay import FACES, Binned, tetrahedra
from zeodiff.chemistry.geometry.kernel.voids import percolate, volume_beyond
from zeodiff.errors import InputError

ATOM_RADIUS_A = 1.32  # For Si and O alike: the radius that reproduces the IZA's tables.
WATER_RADIUS_A = 1.4
# Symmetry puts many atoms on one sphere; a nudge makes every cell agree on how to split them up.
# The larger ones are for the rare tie that rounding still leaves.
NUDGES_A = (1e-6, 1e-5, 1e-4)
BIN_WIDTHS_A = np.array([4.0, 4.0, 1.0])
_NEXT_CELLS = np.array(list(product((-1, 0, 1), repeat=3)))


@dataclass(frozen=True)
class Voids:
    """Nodes are the centres of empty spheres that touch four atoms, the `corners`.

    A passage joins node `first` to node `second` moved by `shifts` cells. Its `clearance_a` is its
    least distance from any atom's centre. The widest passages come first.
    """

    corners: np.ndarray
    centres: np.ndarray
    first: np.ndarray
    second: np.ndarray
    shifts: np.ndarray
    clearance_a: np.ndarray
    cell_volume_a3: float

    @cached_property
    def radii_a(self) -> np.ndarray:
        return np.linalg.norm(self.corners[:, 0] - self.centres, axis=1)

    def included_sphere_a(self) -> float:
        """The diameter of the largest sphere that fits anywhere."""
        return _diameter_a(self.radii_a.max())

    def free_spheres_a(self) -> list[float]:
        """The diameters of the largest spheres that travel in one, two and three dimensions."""
        openings = percolate(len(self.centres), self.first, self.second, self.shifts)[0]
        return [_diameter_a(clearance_a) for clearance_a in self.clearance_a[openings]]

    def volume_share(self, probe_radius_a: float, reachable_only: bool = False) -> float:
        """The share of the cell where a probe's centre fits, or where it can get to from afar."""
        reach_a = ATOM_RADIUS_A + probe_radius_a
        nodes = self.radii_a > reach_a
        if reachable_only:
            wide = slice((self.clearance_a > reach_a).sum())
            passages = self.first[wide], self.second[wide], self.shifts[wide]
            nodes &= percolate(len(nodes), *passages)[1]
        volume_a3 = volume_beyond(self.corners[nodes], self.centres[nodes], reach_a)
        return max(0.0, volume_a3 / self.cell_volume_a3)


def find_voids(framework: Atoms) -> Voids:
    """The cell must be a reduced one, as `reduce_cell` gives."""
    atoms, corners, centres, twins = _empty_spheres(framework)
    points = atoms.positions[corners[..., 0]] + corners[..., 1:] @ atoms.cell

    # Each face belongs to two tetrahedra, perhaps in different cells.
    one = np.flatnonzero(twins > np.arange(len(twins)))
    first, second = one // 4, twins[one] // 4
    cells = corners[:, FACES, 1:].sum(axis=2).reshape(-1, 3)
    shifts = (cells[one] - cells[twins[one]]) / 3

    along = centres[second] + shifts @ atoms.cell - centres[first]
    to_atom = points[first, FACES[one % 4, 0]] - centres[first]
    nearest = np.clip(_dot(to_atom, along) / np.maximum(_dot(along, along), 1e-30), 0, 1)
    clearance_a = np.linalg.norm(to_atom - nearest[:, None] * along, axis=1)
    order = np.argsort(-clearance_a)
    passages = first[order], second[order], shifts[order], clearance_a[order]
    return Voids(points, centres, *passages, float(framework.cell.volume))


def _empty_spheres(framework: Atoms) -> tuple[Binned, np.ndarray, np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    for nudge_a in NUDGES_A:
        positions = framework.positions + random.normal(0, nudge_a, (len(framework), 3))
        atoms = _binned(positions, framework.cell.array + random.normal(0, nudge_a, (3, 3)))
        corners, centres, twins = tetrahedra(atoms, _first_face(atoms))
        if twins.min() >= 0:
            return atoms, corners, centres, twins
    raise InputError("its pores cannot be measured; do some of its atoms coincide?")


def _binned(positions: np.ndarray, cell: np.ndarray) -> Binned:
    to_fractional = np.linalg.inv(cell)
    fractional = positions @ to_fractional % 1
    cells_per_a = np.linalg.norm(to_fractional, axis=0)
    counts = np.ceil(1 / (cells_per_a * BIN_WIDTHS_A)).astype(np.int64)
    bins = np.ravel_multi_index(tuple((fractional * counts).astype(int).T), counts, mode="clip")
    order = np.argsort(bins)
    starts = np.searchsorted(bins[order], np.arange(counts.prod() + 1))
    to_bins = np.ascontiguousarray((to_fractional * counts).T)
    return Binned(fractional[order] @ cell, cell, to_bins, cells_per_a * counts, counts, starts)


def _first_face(atoms: Binned) -> np.ndarray:
    """An atom, its nearest neighbour, and the atom that sees those two at the widest angle."""
    offsets = atoms.positions - atoms.positions[0]
    wraps = -(offsets @ np.linalg.inv(atoms.cell)).round()
    points = ((offsets + wraps @ atoms.cell)[:, None] + _NEXT_CELLS @ atoms.cell).reshape(-1, 3)
    squares = _dot(points, points)
    pair = np.argpartition(squares, 1)[:2]
    from_neighbour = points - points[pair[1]]
    lengths = np.sqrt(squares * _dot(from_neighbour, from_neighbour))
    lengths[pair] = np.nan
    widest = np.nanargmin(_dot(points, from_neighbour) / lengths)
    atom, cell = np.divmod([*pair, widest], len(_NEXT_CELLS))
    return np.column_stack([atom, wraps[atom] + _NEXT_CELLS[cell]]).astype(np.int64)


def _diameter_a(clearance_a: float) -> float:
    return max(0.0, 2 * (float(clearance_a) - ATOM_RADIUS_A))


def _dot(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", one, other)
