"""A guest's soft motions: three shifts, three turns of the whole, and one turn for each rotor.

Bond lengths and angles stay as they are, so a step can be a hundred times as long as a step of
free atoms. Each motion is scaled so that one unit moves the atoms by 1 Å in root sum of squares.
"""

import numpy as np

from zeodiff.docking.kernel.arrays import WIDTH, Molecule
from zeodiff.docking.kernel.lanes import hot, spread, total, within
from zeodiff.docking.kernel.vectors import (
    Vector,
    atom,
    block,
    centroid,
    cross,
    dot,
    minus,
    plus,
    rotation,
    times,
    turn,
)

WHOLE_BODY = 6
# Added to each moment of inertia, in Å²: even the smallest group is held by its torsion terms.
_LEAST_MOMENT = 8.0


@hot
def _axis(molecule: Molecule, pose: np.ndarray, rotor: int) -> tuple[Vector, Vector]:
    """A point on a rotor's bond, and its direction."""
    pivot = atom(pose, molecule.rotors[rotor, 1])
    bond = minus(pivot, atom(pose, molecule.rotors[rotor, 0]))
    return pivot, times(bond, 1 / np.sqrt(dot(bond, bond)))


@hot
def set_scales(molecule: Molecule, pose: np.ndarray, scales: np.ndarray) -> None:
    centre, moment = centroid(pose, molecule.size), _LEAST_MOMENT
    for i in range(molecule.size):
        moment += 2 / 3 * dot(minus(atom(pose, i), centre), minus(atom(pose, i), centre))
    for k in range(3):
        scales[k], scales[3 + k] = 1 / np.sqrt(molecule.size), 1 / np.sqrt(moment)
    for rotor in range(len(molecule.rotors)):
        (pivot, axis), moment = _axis(molecule, pose, rotor), _LEAST_MOMENT
        for i in range(molecule.rotors[rotor, 2], molecule.rotors[rotor, 3]):
            arm = cross(axis, minus(atom(pose, i), pivot))
            moment += dot(arm, arm)
        scales[WHOLE_BODY + rotor] = 1 / np.sqrt(moment)


@hot
def _torque(pose: np.ndarray, gradient: np.ndarray, first: int, end: int, about: Vector) -> Vector:
    x = y = z = spread(0)
    for i in range(first // WIDTH * WIDTH, end, WIDTH):
        torque, real = (
            cross(minus(block(pose, i), about), block(gradient, i)),
            within(i, first, end),
        )
        x, y, z = x + real * torque[0], y + real * torque[1], z + real * torque[2]
    return total(x), total(y), total(z)


@hot
def project(
    molecule: Molecule, pose: np.ndarray, gradient: np.ndarray, scales: np.ndarray, out: np.ndarray
) -> None:
    """The gradient along each soft motion, from the gradient by each atom."""
    force = times(centroid(gradient, molecule.size), molecule.size)
    torque = _torque(pose, gradient, 0, molecule.size, centroid(pose, molecule.size))
    for k in range(3):
        out[k], out[3 + k] = force[k] * scales[k], torque[k] * scales[3 + k]
    for rotor in range(len(molecule.rotors)):
        pivot, axis = _axis(molecule, pose, rotor)
        torque = _torque(
            pose, gradient, molecule.rotors[rotor, 2], molecule.rotors[rotor, 3], pivot
        )
        out[WHOLE_BODY + rotor] = dot(torque, axis) * scales[WHOLE_BODY + rotor]


@hot
def turn_rotor(molecule: Molecule, pose: np.ndarray, rotor: int, half_tangent: float) -> None:
    """Turn by the angle whose half has this tangent."""
    pivot, axis = _axis(molecule, pose, rotor)
    first, end = molecule.rotors[rotor, 2], molecule.rotors[rotor, 3]
    turn(pose, first, end, rotation(1.0, times(axis, half_tangent)), pivot, pivot)


@hot
def move(molecule: Molecule, pose: np.ndarray, step: np.ndarray, scales: np.ndarray) -> None:
    centre = centroid(pose, molecule.size)
    for rotor in range(len(molecule.rotors)):
        turn_rotor(
            molecule, pose, rotor, 0.5 * step[WHOLE_BODY + rotor] * scales[WHOLE_BODY + rotor]
        )
    shift = times((step[0], step[1], step[2]), scales[0])
    spin = rotation(1.0, times((step[3], step[4], step[5]), 0.5 * scales[3]))
    turn(pose, 0, molecule.size, spin, centre, plus(centre, shift))
