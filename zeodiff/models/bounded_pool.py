"""From a pool of weighted gels to a sample that meets bounds on ratios and conditions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from zeodiff.chemistry.gel import GEL_COLUMNS
from zeodiff.data.codecs.gel import gel_values
from zeodiff.errors import InputError
from zeodiff.models.constrained_amounts import Bounds, log_gaps, onto_bounds
from zeodiff.models.constraints import Constraints, describe_bound, quantity_values

POOL_SIZE = 20_000
_ENOUGH = 100  # effective candidates; with fewer inside the bounds, near misses count too


@dataclass(frozen=True)
class ConstrainedDraws:
    gels: pd.DataFrame
    probability: float  # of the constraints under the unconstrained model
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class BoundedSample:
    rows: np.ndarray  # of the pool
    quoted: np.ndarray  # their amounts, moved onto the bounds where they missed
    probability: float  # the weight of the pool's gels that met the bounds as they were
    warnings: tuple[str, ...]


def gel_table(quoted: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(gel_values(quoted), columns=list(GEL_COLUMNS))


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


def sample_within_bounds(
    quoted: np.ndarray,
    weights: np.ndarray,
    constraints: Constraints,
    n: int,
    rng: np.random.Generator,
) -> BoundedSample:
    """Up to n of a pool of quoted amounts, whose gels already have the right components."""
    bounds, gels = constraints.bounds, gel_values(quoted)
    misses, met, warnings = np.zeros(len(gels)), np.ones(len(gels), bool), []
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
    rows = rng.choice(len(gels), min(n, POOL_SIZE), p=_softened(weights, misses))
    settled = onto_bounds(quoted[rows], bounds)
    good = constraints.satisfied(gel_table(settled))
    if not good.any():
        raise _impossible(bounds)
    return BoundedSample(rows[good], settled[good], float(weights[met].sum()), tuple(warnings))
