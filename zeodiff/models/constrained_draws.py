"""Draws that meet constraints, by conditioning the model rather than clipping its output.

Components rule kinds of gel in or out. Bounds reweigh the kinds by how well each explains them,
and settle the amounts that they depend on. The denoiser then draws the rest given those.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch

from zeodiff.chemistry.framework import Framework
from zeodiff.chemistry.gel import GEL_COLUMNS, T_ATOMS
from zeodiff.data.codecs.gel import ABSENT, OSDAS, Codec, gel_values
from zeodiff.errors import InputError
from zeodiff.models.constrained_amounts import Bounds, deciding_amounts, log_gaps, onto_bounds
from zeodiff.models.constraints import Constraints, describe_bound, quantity_values
from zeodiff.models.draw_limit import check_draws
from zeodiff.models.recipe_model import DRAWS_AT_ONCE, RecipeModel
from zeodiff.networks.generators.ddpm import Generator

_POOL = 20_000
_ENOUGH = 100  # effective candidates; with fewer inside the bounds, near misses count too
_UNLIKELY = 0.01


@dataclass(frozen=True)
class ConstrainedDraws:
    gels: pd.DataFrame
    probability: float  # of the constraints under the unconstrained model
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class _Candidates:
    """Weighted starting points. `quoted` is 0 for an absent amount and NaN for one left open."""

    mode: np.ndarray
    quoted: np.ndarray
    weights: np.ndarray
    probability: float
    warnings: tuple[str, ...] = ()


def _kinds(generator: Generator, chances: np.ndarray, constraints: Constraints) -> _Candidates:
    """The kinds with the right components or, if there are none, the nearest ones amended."""
    present = generator.prior.present.cpu().numpy()
    amended, warnings = constraints.imposed_on(present), []
    weights = chances * constraints.admits(present)
    probability = float(weights.sum())
    if probability == 0:
        # Swapping a dopant changes a gel less than swapping what most gels are made of.
        changes = (amended != present) @ (5 + 30 * present.mean(axis=0))
        weights = chances * np.exp(changes.min() - changes) * amended[:, : len(T_ATOMS)].any(axis=1)
        warnings.append(
            "No gel in the training data has this combination of components, so these recipes "
            "adapt the nearest that there are."
        )
        if unseen := [c for c in constraints.present if not present[:, GEL_COLUMNS.index(c)].any()]:
            warnings.append(f"None holds {' or '.join(sorted(unseen))}: that amount is a guess.")
    if weights.sum() == 0:
        raise InputError("the model knows no gel with any of the framework elements that are left")
    mode, quoted = generator.prior.mode.cpu().numpy(), np.where(amended, np.nan, 0.0)
    return _Candidates(mode, quoted, weights / weights.sum(), probability, tuple(warnings))


def _softened(weights: np.ndarray, misses: np.ndarray) -> np.ndarray:
    """Weights that fall off with the squared miss, as steeply as leaves enough candidates."""
    for width in np.geomspace(1e-3, 1e3, 31):
        near = weights * np.exp((misses.min() - misses) / width**2)
        if near.sum() ** 2 >= _ENOUGH * (near**2).sum():
            break
    return near / near.sum()


def _impossible(bounds: Bounds) -> InputError:
    wanted = " and ".join(describe_bound(quantity, *bounds[quantity]) for quantity in bounds)
    return InputError(f"no gel with the components allowed can have {wanted}")


def _bounded(
    generator: Generator,
    codec: Codec,
    kinds: _Candidates,
    constraints: Constraints,
    n: int,
    rng: np.random.Generator,
) -> _Candidates:
    """Importance sampling from each kind's Gaussian, which needs no denoiser."""
    bounds, proposal = constraints.bounds, kinds.weights**0.5  # flatter, to reach rare kinds
    kind = rng.choice(len(proposal), _POOL, p=proposal / proposal.sum())
    weights, mode = proposal[kind] / proposal[kind].sum(), torch.tensor(kinds.mode[kind])
    levels = generator.modes.draw(mode, torch.Generator().manual_seed(int(rng.integers(2**62))))
    quoted = codec.quoted(np.where(kinds.quoted[kind] == 0, ABSENT, levels.double().numpy()))
    gels, misses = gel_values(quoted), np.zeros(_POOL)
    met, warnings = np.ones(_POOL, bool), []
    for quantity, (low, high) in bounds.items():
        values = quantity_values(quantity, gels)
        gaps = np.abs(log_gaps(values, low, high))
        logs = np.log(values[np.isfinite(values) & (values > 0)])
        misses += (gaps / max(logs.std() if len(logs) else 0, 0.05)) ** 2
        met &= gaps <= (np.log(1.1) if low == high else 0)
        if gaps.min() > np.log(1.1):
            warnings.append(
                f"{describe_bound(quantity, low, high)} is outside the range of the published "
                "gels that the model knows, so these recipes are an extrapolation."
            )
    if np.isinf(misses).all():
        raise _impossible(bounds)
    rows = rng.choice(_POOL, min(n, _POOL), p=_softened(weights, misses))
    settled = onto_bounds(quoted[rows], bounds)
    good = constraints.satisfied(_table(settled))
    if not good.any():
        raise _impossible(bounds)
    settled = settled[good]
    return _Candidates(
        kinds.mode[kind[rows[good]]],
        np.where(deciding_amounts(settled, bounds) | (settled == 0), settled, np.nan),
        np.full(good.sum(), 1 / good.sum()),
        kinds.probability * float(weights[met].sum()),
        (*kinds.warnings, *warnings),
    )


def _table(quoted: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(gel_values(quoted), columns=list(GEL_COLUMNS))


def _for_osda(constraints: Constraints, osda: str) -> Constraints:
    if osda and "SDA" in constraints.absent:
        raise InputError("no gel can meet this: an OSDA is named, but its amount must be zero")
    if osda:
        return replace(constraints, present={*constraints.present, "SDA"})
    if set(OSDAS) & set(constraints.present):
        raise InputError("no gel can meet this: an amount of OSDA is required, but none is named")
    return replace(constraints, absent={*constraints.absent, *OSDAS})


@torch.no_grad()
def draw_constrained(
    model: RecipeModel,
    framework: Framework,
    osda: str,
    constraints: Constraints,
    n: int = 2000,
    seed: int = 0,
) -> ConstrainedDraws:
    """n gels for a system, all of which meet the constraints. `osda` is a key, "" for none."""
    check_draws(n)
    generator, codec = model.generator.eval(), model.codec
    if not isinstance(generator, Generator) or not isinstance(codec, Codec):
        raise InputError(
            f"this needs a model that generates whole gels, as model=ddpm does; "
            f"this one is {model.config['generator']}"
        )
    constraints, condition = _for_osda(constraints, osda), model.condition(framework, osda)
    noise = model.rng(condition, seed)
    rng = np.random.default_rng(noise.initial_seed())
    chances = generator.prior(condition, generator.w)[0].double().cpu().numpy()
    starts = _kinds(generator, chances, constraints)
    if constraints.bounds:
        starts = _bounded(generator, codec, starts, constraints, n, rng)
        chosen = np.arange(n) % len(starts.mode)  # they are a sample already
    else:
        chosen = rng.choice(len(starts.mode), n, p=starts.weights)
    parts = []
    for rows in np.array_split(chosen, -(-n // DRAWS_AT_ONCE)):
        quoted = starts.quoted[rows]
        given = torch.tensor(codec.levels(quoted), dtype=torch.float32, device=model.device)
        mode = torch.tensor(starts.mode[rows], device=model.device)
        levels = generator.complete(condition, mode, given, noise).double().cpu().numpy()
        parts.append(np.where(np.isnan(quoted), codec.quoted(levels), quoted))
    warnings = starts.warnings
    if starts.probability < _UNLIKELY and not warnings:
        warnings = (
            "Under 1% of the model's own recipes for this framework and OSDA meet these "
            "constraints, so they are far from what has been published for anything like it.",
        )
    return ConstrainedDraws(_table(np.concatenate(parts)), min(starts.probability, 1), warnings)
