"""Pore sizes and volumes from the Voronoi network of the atoms, with no grid and no sampling."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np
from ase import Atoms
from scipy.spatial import Delaunay, KDTree

from zeodiff.chemistry.structure.periodic import Percolation, dimensionalities, images_within

ATOM_RADIUS_A = 1.32  # For Si and O alike: the radius that reproduces the IZA's tables.
WATER_RADIUS_A = 1.4
# Symmetry puts many atoms on one sphere; a nudge makes every cell agree on how to split them up.
NUDGE_A = 1e-6
FACES = [[1, 2, 3], [0, 2, 3], [0, 1, 3], [0, 1, 2]]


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

    @property
    def radii_a(self) -> np.ndarray:
        return np.linalg.norm(self.corners[:, 0] - self.centres, axis=1)

    def included_sphere_a(self) -> float:
        """The diameter of the largest sphere that fits anywhere."""
        return _diameter_a(self.radii_a.max())

    def free_spheres_a(self) -> list[float]:
        """The diameters of the largest spheres that travel in one, two and three dimensions."""
        percolation = Percolation(len(self.centres))
        diameters: list[float] = []
        passages = zip(self.first.tolist(), self.second.tolist(), self.shifts.tolist(), strict=True)
        for passage, clearance_a in zip(passages, self.clearance_a, strict=True):
            reached = percolation.join(*passage)
            diameters += [_diameter_a(clearance_a)] * (reached - len(diameters))
            if reached == 3:
                break
        return diameters

    def volume_share(self, probe_radius_a: float, reachable_only: bool = False) -> float:
        """The share of the cell where a probe's centre fits, or where it can get to from afar."""
        reach_a = ATOM_RADIUS_A + probe_radius_a
        nodes = self.radii_a > reach_a
        if reachable_only:
            wide = self.clearance_a > reach_a
            passages = self.first[wide], self.second[wide], self.shifts[wide]
            nodes &= dimensionalities(len(nodes), *passages) > 0
        volume_a3 = _volume_beyond(self.corners[nodes], self.centres[nodes], reach_a)
        return max(0.0, volume_a3 / self.cell_volume_a3)


def find_voids(framework: Atoms) -> Voids:
    cell, to_fractional = framework.cell.array, np.linalg.inv(framework.cell.array)
    random = np.random.default_rng(0)
    # The shift keeps the cell's faces off any symmetry plane, where nodes gather.
    positions = framework.positions + random.random(3) @ cell
    positions += random.normal(0, NUDGE_A, positions.shape)
    corners, centres = _empty_spheres(positions @ to_fractional % 1, cell)

    # Each face belongs to two tetrahedra, perhaps in different cells.
    faces = corners[:, FACES].reshape(-1, 3, 3)
    middles = faces.mean(axis=1) @ to_fractional
    twins = KDTree(middles % 1, boxsize=1).query(middles % 1, k=2)[1]
    one, other = np.unique(np.sort(twins, axis=1), axis=0).T
    shifts = (middles[one] - middles[other]).round().astype(int)
    first, second = one // 4, other // 4

    along = centres[second] + shifts @ cell - centres[first]
    to_atom = faces[one, 0] - centres[first]
    nearest = np.clip(_dot(to_atom, along) / np.maximum(_dot(along, along), 1e-30), 0, 1)
    clearance_a = np.linalg.norm(to_atom - nearest[:, None] * along, axis=1)
    order = np.argsort(-clearance_a)
    passages = first[order], second[order], shifts[order], clearance_a[order]
    return Voids(corners, centres, *passages, float(framework.cell.volume))


def _empty_spheres(fractional: np.ndarray, cell: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Delaunay tetrahedra whose spheres have their centres in the cell, and those centres."""
    to_fractional = np.linalg.inv(cell)
    margin_a = 6.0
    while True:
        atoms, images = images_within(fractional, cell, margin_a)
        points = (fractional[atoms] + images) @ cell
        corners = points[Delaunay(points).simplices]
        edges = corners[:, 1:] - corners[:, :1]
        volumes = np.abs(np.linalg.det(edges)) / 6
        # An atom's own images can make an exactly flat tetrahedron, at the outer edge.
        solid = volumes > 1e-12
        corners, edges, volumes = corners[solid], edges[solid], volumes[solid]
        offsets = np.linalg.solve(edges, _dot(edges, edges)[..., None] / 2)[..., 0]
        centres = corners[:, 0] + offsets
        home = (np.floor(centres @ to_fractional) == 0).all(axis=1)
        widest_a = np.linalg.norm(offsets[home], axis=1).max(initial=0)
        if widest_a < margin_a and np.isclose(volumes[home].sum(), abs(np.linalg.det(cell))):
            return corners[home], centres[home]
        margin_a *= 1.4


def _volume_beyond(corners: np.ndarray, centres: np.ndarray, reach_a: float) -> float:
    """The volume around these nodes that is farther than `reach_a` from every atom.

    Each node owns 24 signed wedges, from an atom along `x` to an edge's middle, along `y` to a
    face's centre and along `z` to the node. The part of a wedge outside the atom's sphere is
    integrated in polar coordinates (Sastry et al., Phys. Rev. E 1997, 56, 5524, split it so).
    """
    total = 0.0
    for atom, second, third, fourth in permutations(range(4)):
        frame = corners[:, [second, third, fourth]] - corners[:, [atom]]
        axes, triangle = np.linalg.qr(frame.transpose(0, 2, 1))
        signs = np.sign(np.diagonal(triangle, axis1=1, axis2=2))
        x, y, z = (np.einsum("nij,ni->nj", axes, centres - corners[:, atom]) * signs).T
        sign, y, z = np.sign(y * z), np.abs(y), np.abs(z)
        inner = np.maximum(reach_a, x)
        limits = np.array([np.minimum(np.sqrt(np.maximum(inner**2 - x**2 - y**2, 0)), z), z])
        angle = np.arctan2(limits, y)
        integral = (
            x / 6 * (x**2 * angle + y * limits)
            + reach_a**3 / 3 * np.arctan2(x * limits, y * np.sqrt(x**2 + y**2 + limits**2))
            - x / 3 * (inner**2 / 2 + reach_a**3 / inner) * angle
        )
        total += float(sign @ (integral[1] - integral[0]))
    return total


def _diameter_a(clearance_a: float) -> float:
    return max(0.0, 2 * (float(clearance_a) - ATOM_RADIUS_A))


def _dot(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return (one * other).sum(axis=-1)
