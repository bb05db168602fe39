"""DREIDING's bonded terms. Each returns its energy, and adds its gradient to `gradient`."""

import numpy as np

from zeodiff.docking.kernel.arrays import Molecule
from zeodiff.docking.kernel.lanes import hot, inlined
from zeodiff.docking.kernel.vectors import Vector, atom, cross, dot, minus, plus, push, times

_ONE, _TINY = np.float32(1), np.float32(1e-8)


@inlined
def _cosine(a: Vector, b: Vector) -> tuple[float, Vector, Vector]:
    """Of the angle between two vectors, with its derivative by each."""
    aa, bb = dot(a, a) + _TINY, dot(b, b) + _TINY
    inverse = _ONE / np.sqrt(aa * bb)
    cosine = dot(a, b) * inverse
    along = cosine * inverse * inverse
    by_a = minus(times(b, inverse), times(a, along * bb))
    return cosine, by_a, minus(times(a, inverse), times(b, along * aa))


@hot
def stretches(molecule: Molecule, pose: np.ndarray, gradient: np.ndarray) -> float:
    energy = 0.0
    for term in range(len(molecule.bonds)):
        i, j = molecule.bonds[term, 0], molecule.bonds[term, 1]
        bond = minus(atom(pose, i), atom(pose, j))
        length = np.sqrt(dot(bond, bond) + _TINY)
        stretch = length - molecule.bond_terms[term, 1]
        slope = molecule.bond_terms[term, 0] * stretch
        energy += 0.5 * slope * stretch
        push(gradient, i, times(bond, slope / length))
        push(gradient, j, times(bond, -slope / length))
    return energy


@hot
def bends(molecule: Molecule, pose: np.ndarray, gradient: np.ndarray) -> float:
    energy, angles, terms = 0.0, molecule.angles, molecule.angle_terms
    for term in range(len(angles)):
        i, j, k = angles[term, 0], angles[term, 1], angles[term, 2]
        apex = atom(pose, j)
        cosine, by_i, by_k = _cosine(minus(atom(pose, i), apex), minus(atom(pose, k), apex))
        bend = cosine - terms[term, 1]
        energy += (0.5 * terms[term, 0] * bend + terms[term, 2]) * bend
        slope = terms[term, 0] * bend + terms[term, 2]
        push(gradient, i, times(by_i, slope))
        push(gradient, k, times(by_k, slope))
        push(gradient, j, times(plus(by_i, by_k), -slope))
    return energy


@hot
def _multiple_angle(c: float, n: int) -> tuple[float, float]:
    """cos nφ and its derivative by c = cos φ, for n of 2, 3 or 6."""
    if n == 2:
        return 2 * c * c - 1, 4 * c
    triple, slope = (4 * c * c - 3) * c, 12 * c * c - 3
    return (triple, slope) if n == 3 else (2 * triple * triple - 1, 4 * triple * slope)


@hot
def twists(
    molecule: Molecule, pose: np.ndarray, gradient: np.ndarray, first: int, end: int
) -> float:
    energy, torsions, terms = 0.0, molecule.torsions, molecule.torsion_terms
    for term in range(first, end):
        i, j, k, m = torsions[term, 0], torsions[term, 1], torsions[term, 2], torsions[term, 3]
        start, axis = minus(atom(pose, j), atom(pose, i)), minus(atom(pose, k), atom(pose, j))
        last = minus(atom(pose, m), atom(pose, k))
        cosine, by_near, by_far = _cosine(cross(start, axis), cross(axis, last))
        multiple, derivative = _multiple_angle(cosine, torsions[term, 4])
        energy += terms[term, 0] * (1 - terms[term, 1] * multiple)
        slope = -terms[term, 0] * terms[term, 1] * derivative
        by_start, by_last = times(cross(axis, by_near), slope), times(cross(by_far, axis), slope)
        by_axis = times(plus(cross(by_near, start), cross(last, by_far)), slope)
        push(gradient, i, times(by_start, -1))
        push(gradient, j, minus(by_start, by_axis))
        push(gradient, k, minus(by_axis, by_last))
        push(gradient, m, by_last)
    return energy


@hot
def inversions(molecule: Molecule, pose: np.ndarray, gradient: np.ndarray) -> float:
    energy, planars = 0.0, molecule.planars
    for term in range(len(planars)):
        i, j, k, m = planars[term, 0], planars[term, 1], planars[term, 2], planars[term, 3]
        centre = atom(pose, i)
        one, other = minus(atom(pose, j), centre), minus(atom(pose, k), centre)
        sine, by_normal, by_m = _cosine(cross(one, other), minus(atom(pose, m), centre))
        cosine = np.sqrt(max(1 - sine * sine, 1e-4))
        energy += molecule.planar_k * (1 - cosine)
        slope = molecule.planar_k * sine / cosine
        by_j, by_k = cross(other, by_normal), cross(by_normal, one)
        push(gradient, j, times(by_j, slope))
        push(gradient, k, times(by_k, slope))
        push(gradient, m, times(by_m, slope))
        push(gradient, i, times(plus(plus(by_j, by_k), by_m), -slope))
    return energy
