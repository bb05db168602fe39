"""Minimisation, of the shells alone or of the whole structure down to a true minimum."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from zeodiff.screening.slc.curvature import FLAT_EV_A2, Curvature
from zeodiff.screening.slc.ewald import Splitting
from zeodiff.screening.slc.lbfgs import descend
from zeodiff.screening.slc.potential import EXACT, Potential, quick_splitting
from zeodiff.screening.slc.sectors import Sectors
from zeodiff.screening.slc.silica import RelaxationError, Silica
from zeodiff.screening.slc.surface import Mode, Point, Surface
from zeodiff.screening.slc.symmetry import Symmetry

FORCE_TOLERANCE_EV_A = 1e-3
STEP_TOLERANCE_A = 2e-3
_SHELL_STIFFNESS_EV_A2 = 100.0
# A shell sits about this share of the sum of its two bond vectors away from its core.
_POLARISATION = 0.11
_MAX_ROUNDS = 60
# A Hessian still vouches for a point this near to where it was computed.
_TRUSTED_A = 0.03
# Beyond this, the neighbour lists and the preconditioner are stale.
_STALE_A = 1.0
_PUSH_A = 0.1
# Under this force a point is near enough to stationary for its soft modes to mean something.
_CALM_EV_A = 0.05


class Minimum(NamedTuple):
    silica: Silica
    energy_ev: float
    evaluations: int
    symmetry: Symmetry


def relax_shells(
    silica: Silica, tolerance_ev_a: float = FORCE_TOLERANCE_EV_A, splitting: Splitting = EXACT
) -> Minimum:
    """Relax the shells, from wherever their bonds would usually pull them."""
    potential = Potential(_with_polarised_shells(silica), splitting)
    return _settle_shells(Surface(potential, "shells"), tolerance_ev_a)


def minimise(silica: Silica, mode: Mode, symmetry: Symmetry) -> Minimum:
    """Descend to a point with no force and no negative curvature.

    The structure keeps its `symmetry` down to a point with no force. If that is a saddle point,
    it gives up what its softest mode breaks, and goes on. So noise never chooses the way down.
    """
    sectors, splitting = Sectors(symmetry), quick_splitting(silica)

    def surface_here() -> Surface:
        quick, exact = (Potential(silica, sums, sectors) for sums in (splitting, EXACT))
        return Surface(quick, mode, symmetry, exact)

    polarised = Potential(_with_polarised_shells(silica), splitting, sectors)
    silica, _, evaluations, _ = _settle_shells(Surface(polarised, "shells", symmetry), 0.01)
    for _ in range(_MAX_ROUNDS):
        surface = surface_here()
        curvature = Curvature(surface)
        force = surface.longest(surface.origin.gradient)
        shift_ev_a2 = FLAT_EV_A2 if force < _CALM_EV_A else min(force, 0.5)
        point, is_still = _slide(
            surface, surface.origin, curvature.preconditioner(surface, shift_ev_a2)
        )
        silica = surface.structure(point.x)
        if is_still and surface.longest(point.x) < _TRUSTED_A:
            direction = curvature.unstable_direction()
            evaluations += surface.evaluations
            if direction is None:
                return Minimum(silica, point.energy_ev, evaluations, symmetry)
            symmetry = symmetry.keeping(direction)
            sectors = Sectors(symmetry)
            surface = surface_here()
            start = _step_off_saddle(surface, surface.allowed(direction))
            point, _ = _slide(surface, start, curvature.preconditioner(surface, FLAT_EV_A2))
            silica = surface.structure(point.x)
        evaluations += surface.evaluations
        del curvature  # or two Hessians would be in memory at once
        _check_intact(silica)
    raise RelaxationError(f"no minimum was found in {evaluations} steps")


def _settle_shells(surface: Surface, tolerance_ev_a: float) -> Minimum:
    path = descend(surface, surface.origin, lambda force: force / _SHELL_STIFFNESS_EV_A2)
    for point, _ in islice(path, 200):
        if surface.longest(point.gradient) < tolerance_ev_a:
            silica = surface.structure(point.x)
            return Minimum(silica, point.energy_ev, surface.evaluations, surface.symmetry)
    raise RelaxationError("the oxygen shells did not converge: do atoms overlap?")


def _slide(
    surface: Surface, start: Point, precondition: Callable[[np.ndarray], np.ndarray]
) -> tuple[Point, bool]:
    """Run L-BFGS while one Hessian serves, and say whether it came to rest."""
    # A larger Hessian costs more force evaluations, so it is kept for longer.
    for point, step in islice(descend(surface, start, precondition), 30 + len(start.x) // 50):
        force = surface.longest(point.gradient)
        if force < FORCE_TOLERANCE_EV_A and surface.longest(step) < STEP_TOLERANCE_A:
            return point, True
        if surface.longest(point.x) > _STALE_A:
            break
    return point, False


def _step_off_saddle(surface: Surface, direction: np.ndarray) -> Point:
    push = direction * (_PUSH_A / surface.longest(direction))
    return min(surface.at(push), surface.at(-push), key=lambda point: point.energy_ev)


def _with_polarised_shells(silica: Silica) -> Silica:
    pulls = np.zeros_like(silica.positions)
    np.subtract.at(pulls, silica.bonded, silica.bond_vectors())
    return replace(silica, positions=silica.positions + _POLARISATION * pulls)


def _check_intact(silica: Silica) -> None:
    if not np.linalg.norm(silica.bond_vectors(), axis=2).max() < 2.5:
        raise RelaxationError("a Si-O bond broke during relaxation")
    if silica.volume_a3 < 15 * silica.t_atoms:
        raise RelaxationError("the cell collapsed during relaxation")
