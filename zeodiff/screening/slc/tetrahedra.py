"""A framework as linked tetrahedra, averaged over the translations and rotations of its net."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import spglib
from ase import Atoms
from ase.geometry import minkowski_reduce

from zeodiff.chemistry.structure.bare import t_o_bonds
from zeodiff.chemistry.structure.periodic import dimensionalities
from zeodiff.screening.slc import automorphisms
from zeodiff.screening.slc.silica import (
    RelaxationError,
    Silica,
    check_formula,
    check_four_connected,
)
from zeodiff.screening.slc.symmetry import Symmetry, is_group


@dataclass(frozen=True, eq=False)
class Tetrahedra:
    """`arms[4t + k]` is the k-th bond from the T atom at `centres[t]`.

    It meets arm `mates[4t + k]` at the oxygen.
    """

    centres: np.ndarray
    arms: np.ndarray
    mates: np.ndarray
    cell: np.ndarray

    @classmethod
    def from_atoms(cls, atoms: Atoms) -> "Tetrahedra":
        try:
            silica = Silica.from_atoms(atoms)
            centres, oxygens = silica.positions[: silica.t_atoms], silica.bonded.ravel()
            arms = silica.bond_vectors().reshape(-1, 3)
        except RelaxationError:  # Length alone does not tell its bonds.
            check_formula(atoms)
            bonds, is_t = t_o_bonds(atoms), atoms.numbers == 14
            counts = np.bincount(np.r_[bonds.first, bonds.second], minlength=len(atoms))
            check_four_connected(counts[is_t], counts[~is_t])
            centres, oxygens, arms = atoms.positions[is_t], bonds.second, bonds.vectors
        one, other = oxygens.argsort(kind="stable").reshape(-1, 2).T
        mates = np.empty(len(oxygens), np.int64)
        mates[one], mates[other] = other, one
        return cls(centres, arms, mates, np.array(atoms.cell))

    def is_regular(self) -> bool:
        """Whether these are silica's own tetrahedra, which share corners in one endless net."""
        corners, links = self.arms.reshape(-1, 4, 3), self.links
        edges_a = np.linalg.norm(
            corners[:, [0, 0, 0, 1, 1, 2]] - corners[:, [1, 2, 3, 2, 3, 3]], axis=2
        )
        if not (abs(edges_a - 2.6) < 0.35).all() or (links**2).sum(axis=1).min() < 2.7**2:
            return False
        arms = np.flatnonzero(np.arange(len(links)) < self.mates)
        first, second = arms // 4, self.mates[arms] // 4
        cells = (self.centres[first] + links[arms] - self.centres[second]) @ np.linalg.inv(
            self.cell
        )
        return dimensionalities(len(corners), first, second, np.rint(cells).astype(int)).min() == 3

    @property
    def links(self) -> np.ndarray:
        """Along each arm, the vector to the next T atom."""
        return self.arms - self.arms[self.mates]

    def primitive(self) -> "Tetrahedra":
        """The mean of all the copies of the net's smallest cell."""
        to_equilibrium, links, _ = self._equilibrium
        firsts = automorphisms.translations(links, self.mates, self._hands)
        kept, arm_of = np.unique(firsts, return_inverse=True)
        repeats, atom_of = len(firsts) // len(kept), arm_of[::4] // 4
        placed = self.centres + to_equilibrium
        cell = _lattice(self.cell, placed[atom_of == 0]) if repeats > 1 else self.cell
        if abs(np.linalg.det(self.cell) / np.linalg.det(cell)).round() != repeats:
            repeats, cell = 1, self.cell  # as where two equal nets are interwoven
        cell = _least_skewed(cell)
        if repeats == 1:
            return Tetrahedra(self.centres, self.arms, self.mates, cell)
        centres, arms = placed[kept[::4] // 4], np.zeros((len(kept), 3))
        np.subtract.at(centres, atom_of, to_equilibrium / repeats)
        np.add.at(arms, arm_of, self.arms / repeats)
        return Tetrahedra(centres, arms, arm_of[self.mates[kept]], cell)

    def symmetrised(self, within_a: float = np.inf) -> tuple[Silica, Symmetry]:
        """The mean over those operations of the net that the bonds obey to within this distance."""
        to_equilibrium, links, to_space = self._equilibrium
        volumes = np.abs(np.linalg.det(links[:, :3]))
        images, rotations = np.arange(len(self.arms))[None], np.eye(3)[None]
        if volumes.max() > 1e-3:
            found, turns = automorphisms.operations(
                links, self.mates, self._hands, volumes.argmax()
            )
            if within_a < np.inf:
                obeyed = np.abs(self.arms[found] - self.arms @ turns).max(axis=(1, 2)) < within_a
                obeyed &= np.abs(turns @ to_space - to_space @ turns).max(axis=(1, 2)) < 1e-4
                found, turns = found[obeyed], turns[obeyed]
            if is_group(turns):
                images, rotations = found, turns

        from_space, back = np.linalg.inv(to_space), rotations.swapaxes(1, 2)
        values, vectors = np.linalg.eigh((rotations @ to_space @ to_space @ back).mean(axis=0))
        to_space = vectors * np.sqrt(values) @ vectors.T
        arms = ((self.arms @ from_space)[images] @ back).mean(axis=0)
        moves = ((to_equilibrium @ from_space)[images[:, ::4] // 4] @ back).mean(axis=0)
        centres = (self.centres + to_equilibrium) @ from_space - moves
        cell = self.cell @ from_space @ to_space
        mean = Tetrahedra(centres @ to_space, arms @ to_space, self.mates, cell)
        return mean._as_silica(images, rotations)

    def _as_silica(self, images: np.ndarray, rotations: np.ndarray) -> tuple[Silica, Symmetry]:
        n, inverse = len(self.centres), np.linalg.inv(self.cell)
        silicons = self.centres - np.floor(self.centres @ inverse) @ self.cell
        ends = silicons.repeat(4, axis=0) + self.arms
        owners = np.flatnonzero(np.arange(4 * n) < self.mates)
        oxygens = ends[owners] - np.floor(ends[owners] @ inverse) @ self.cell
        oxygen_of = np.empty(4 * n, np.int64)
        oxygen_of[owners] = oxygen_of[self.mates[owners]] = np.arange(2 * n)
        shifts = np.rint((ends - oxygens[oxygen_of]) @ inverse).reshape(n, 4, 3)
        positions = np.concatenate([silicons, oxygens, oxygens])
        moved = oxygen_of[images[:, owners]]
        particles = np.hstack([images[:, ::4] // 4, n + moved, 3 * n + moved])
        silica = Silica(positions, self.cell, n + oxygen_of.reshape(n, 4), shifts)
        return silica, Symmetry(particles, rotations)

    @cached_property
    def _hands(self) -> np.ndarray:
        corners = self.arms.reshape(-1, 4, 3)
        return np.sign(np.linalg.det(corners[:, 1:] - corners[:, :1]))

    @cached_property
    def _equilibrium(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each T atom's move to the equilibrium placement, the links there, and their scale.

        The links are stretched to be alike in all directions, which the last matrix undoes.
        """
        n, neighbours = len(self.centres), (self.mates // 4).reshape(-1, 4)
        links = self.links.reshape(n, 4, 3)
        moves = automorphisms.equilibrium_moves(links, self.mates)
        links = links + moves[neighbours] - moves[:, None]
        values, vectors = np.linalg.eigh(links.reshape(-1, 3).T @ links.reshape(-1, 3) * 0.75 / n)
        # A layer has no thickness here, and so will show no rotations.
        to_space = vectors * np.sqrt(np.maximum(values, 1e-3)) @ vectors.T
        return moves, links @ np.linalg.inv(to_space), to_space


def _lattice(cell: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The cell of the lattice that these points repeat on, by Euclid's algorithm on each axis."""
    count = len(points)
    steps = np.rint(count * (points - points[0]) @ np.linalg.inv(cell)).astype(int) % count
    basis = count * np.eye(3, dtype=int)
    for step in steps[1:]:
        for axis in range(3):
            while step[axis]:
                basis[axis], step = step, basis[axis] - basis[axis, axis] // step[axis] * step
                step %= count
    return basis @ cell / count


def _least_skewed(cell: np.ndarray) -> np.ndarray:
    """spglib is twenty times quicker than ASE at this, but can give up."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        found = spglib.niggli_reduce(cell)
    return np.array(minkowski_reduce(cell)[0] if found is None else found)
