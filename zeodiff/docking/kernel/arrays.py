"""What the compiled code is given. This module itself needs no compiler."""

from typing import NamedTuple

import numpy as np

WIDTH = 16  # atoms are padded to a multiple of this, the number handled by one instruction


class Molecule(NamedTuple):
    """The terms of a guest's force field. A `*_terms` array has a row of constants for each."""

    size: int
    element: np.ndarray  # which of the host's grids each atom feels, padded
    heavy_atoms: np.ndarray  # outermost first, since they are the likeliest to hit a wall
    depth: np.ndarray  # (size, padded): the well depth of each pair of atoms
    own_depth: np.ndarray  # the same within one molecule: each pair once, none nearer than 1-4
    inverse_contact2: np.ndarray  # (size, padded): 1 / (the distance of the well)²
    bonds: np.ndarray
    bond_terms: np.ndarray  # k, r0 of ½ k (r − r0)²
    angles: np.ndarray
    angle_terms: np.ndarray  # k, c0, l of ½ k (cos θ − c0)² + l (cos θ − c0)
    torsions: np.ndarray  # four atoms, then n
    torsion_terms: np.ndarray  # v, s of v (1 − s cos nφ)
    rotor_torsions: int  # the first so many are a summary of the others, for turning rotors alone
    planars: np.ndarray  # a flat centre, two neighbours, and the third that leaves their plane
    planar_k: float  # of k (1 − cos ψ)
    rotors: np.ndarray  # the two atoms of a bond that turns, then the range of atoms beyond it


class Field(NamedTuple):
    """A host as its guests feel it, and the periodic box that they share."""

    grids: np.ndarray  # (elements, points + 1): spline coefficients, with a wrapped layer all round
    shape: np.ndarray  # points along each edge of the host's cell, without that layer
    to_fractions: np.ndarray  # the inverse of the host's cell
    box: np.ndarray  # a supercell of the host's cell
    box_inverse: np.ndarray


class Contacts(NamedTuple):
    """Guest `pairs[i, 0]` feels guest `pairs[i, 1]`, moved by `shifts[i]`."""

    pairs: np.ndarray
    shifts: np.ndarray


NO_CONTACTS = Contacts(np.zeros((0, 2), np.int64), np.zeros((0, 3), np.float32))


def padded(count: int) -> int:
    return -(-count // WIDTH) * WIDTH


def to_poses(positions: np.ndarray) -> np.ndarray:
    """From an array (guests, atoms, 3)."""
    guests, size, _ = positions.shape
    poses = np.zeros((guests, 3, padded(size)), np.float32)
    poses[:, :, :size] = positions.transpose(0, 2, 1)
    return poses


def to_positions(poses: np.ndarray, size: int) -> np.ndarray:
    return poses[:, :, :size].transpose(0, 2, 1).astype(float)
