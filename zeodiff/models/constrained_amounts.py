"""The arithmetic of bounds: how far gels are from them, and the shortest way onto them."""

from collections.abc import Mapping

import numpy as np

from zeodiff.chemistry.gel import GEL_COLUMNS, T_ATOMS
from zeodiff.data.codecs.gel import gel_values
from zeodiff.models.constraints import quantity_values, terms

Bounds = Mapping[str, tuple[float, float]]
_NUDGE = 1e-4
_SWEEPS = 60
_LONGEST_STEP = 2.0


def log_gaps(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """log(nearest value within the bound / value). Infinite if a component is missing or extra."""
    nearest = values.clip(low, high)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(nearest == values, 0.0, np.log(nearest) - np.log(values))


def _slopes(quantity: str, quoted: np.ndarray) -> np.ndarray:
    """The derivative of a quantity's logarithm by that of each quoted amount."""
    slopes, before = np.zeros(quoted.shape), quantity_values(quantity, gel_values(quoted))
    rows = np.isfinite(before) & (before > 0)
    for column in np.flatnonzero(np.isin(GEL_COLUMNS, [*T_ATOMS, *filter(None, terms(quantity))])):
        if quoted[rows, column].any():
            nudged = quoted[rows]
            nudged[:, column] *= np.exp(_NUDGE)
            after = quantity_values(quantity, gel_values(nudged))
            slopes[rows, column] = np.log(after / before[rows]) / _NUDGE
    return np.where(np.abs(slopes) > 1e-9, slopes, 0.0)


def deciding_amounts(quoted: np.ndarray, bounds: Bounds) -> np.ndarray:
    """Marks the quoted amounts that the bounded quantities depend on."""
    return np.asarray(np.any([_slopes(quantity, quoted) != 0 for quantity in bounds], axis=0))


def onto_bounds(quoted: np.ndarray, bounds: Bounds) -> np.ndarray:
    """Quoted amounts, changed by the smallest factors that meet the bounds, where that can be done.

    These are Gauss-Newton steps on the bounds that a gel has broken so far.
    """
    quoted, broken = quoted.copy(), np.zeros((len(quoted), len(bounds)), bool)
    for _ in range(_SWEEPS):
        gels = gel_values(quoted)
        gaps = np.stack([log_gaps(quantity_values(q, gels), *bounds[q]) for q in bounds], axis=1)
        rows = (np.abs(gaps) > 1e-10).any(axis=1) & np.isfinite(gaps).all(axis=1)
        if not rows.any():
            break
        broken |= gaps != 0
        slopes = np.stack([_slopes(q, quoted[rows]) for q in bounds], axis=1)
        slopes *= broken[rows, :, None]
        normal = slopes @ slopes.transpose(0, 2, 1) + 1e-9 * np.eye(len(bounds))
        step = (slopes * np.linalg.solve(normal, gaps[rows, :, None])).sum(axis=1)
        longest = np.abs(step).max(axis=1, keepdims=True)
        quoted[rows] *= np.exp(step / np.maximum(longest / _LONGEST_STEP, 1))
    return quoted
