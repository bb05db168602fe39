"""Draws that meet constraints, from any generator of gels."""

from dataclasses import replace

import numpy as np

from zeodiff.chemistry.framework import Framework
from zeodiff.chemistry.gel import COMPONENTS
from zeodiff.data.codecs.gel import OSDAS, quoted_amounts
from zeodiff.errors import InputError
from zeodiff.models.bounded_pool import POOL_SIZE, ConstrainedDraws, gel_table, sample_within_bounds
from zeodiff.models.constraints import Constraints
from zeodiff.models.draw_limit import check_draws
from zeodiff.models.drawn_gels import whole_gels
from zeodiff.models.gel_generator import GelGenerator

_UNLIKELY = 0.01


def _for_osda(constraints: Constraints, osda: str) -> Constraints:
    if osda and "SDA" in constraints.absent:
        raise InputError("no gel can meet this: an OSDA is named, but its amount must be zero")
    if osda:
        return replace(constraints, present={*constraints.present, "SDA"})
    if set(OSDAS) & set(constraints.present):
        raise InputError("no gel can meet this: an amount of OSDA is required, but none is named")
    return replace(constraints, absent={*constraints.absent, *OSDAS})


def _filtered_draws(
    model: GelGenerator,
    framework: Framework,
    osda: str,
    constraints: Constraints,
    n: int,
    seed: int,
) -> ConstrainedDraws:
    """Keep the draws that have the right components, then those in or near the bounds."""
    gels = whole_gels(model.draw(framework, osda, POOL_SIZE, seed))
    if gels.empty:
        raise InputError("none of this model's draws describes a whole gel that could exist")
    admitted = gels[constraints.admits(gels.to_numpy() != 0)]
    if admitted.empty:
        held = gels[list(COMPONENTS)] != 0
        never = [f"with {name}" for name in sorted(constraints.present) if not held[name].any()]
        always = [f"without {name}" for name in sorted(constraints.absent) if held[name].all()]
        wanted = " or ".join([*never, *always]) or "with this combination of components"
        raise InputError(f"this model drew no gel {wanted} for {framework.name}")
    probability = len(admitted) / POOL_SIZE
    warnings: tuple[str, ...] = ()
    if constraints.bounds:
        weights = np.full(len(admitted), 1 / len(admitted))
        rng = np.random.default_rng(abs(seed))
        sample = sample_within_bounds(quoted_amounts(admitted), weights, constraints, n, rng)
        admitted, warnings = gel_table(sample.quoted), sample.warnings
        probability *= sample.probability
    repeated = admitted.iloc[np.arange(n) % len(admitted)].reset_index(drop=True)
    return ConstrainedDraws(repeated, probability, warnings)


def draw_constrained(
    model: GelGenerator,
    framework: Framework,
    osda: str,
    constraints: Constraints,
    n: int = 2000,
    seed: int = 0,
) -> ConstrainedDraws:
    """n gels for a system, all of which meet the constraints. `osda` is a key, "" for none.

    The default model is conditioned on them. Any other generator's draws are filtered.
    """
    from zeodiff.models.conditioned_draws import conditioned_draws  # torch is slow to import

    check_draws(n)
    request = (model, framework, osda, _for_osda(constraints, osda), n, seed)
    draws = conditioned_draws(*request) or _filtered_draws(*request)
    if draws.probability < _UNLIKELY and not draws.warnings:
        warning = (
            "Under 1% of the model's own recipes for this framework and OSDA meet these "
            "constraints, so they are far from what has been published for anything like it."
        )
        return replace(draws, warnings=(warning,))
    return draws
