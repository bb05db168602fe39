"""Fit the chance of failure, on the papers that report their failures.

A paper without any says nothing about them: it left them out. Counting its gels as successes would
teach that phosphates never fail, and that germanium does.
"""

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import logsumexp
from sklearn.linear_model import Ridge

from zeodiff.data.outcomes import FAILURES
from zeodiff.products.failure import (
    FAILURE_KINDS,
    FIXED_EFFECTS,
    HEAT,
    KNOWN_EFFECTS,
    Habits,
    mean_silicate_terms,
)
from zeodiff.products.fitting.corpus import paper_weights
from zeodiff.products.inputs import Inputs

# Before any data, a quarter of the gels fail, as in the whole of ZeoSyn, and most are amorphous.
_PRIOR_CONSTANTS = np.log([0.25, 0.04, 0.02])
_CONSTANT_SPREAD, _KIND_SPREAD, _SERIES_SPREAD = 1.0, 0.2, 1.0
# The gels of a series are near copies, and count as no more than this many independent ones.
_MOST_FROM_A_SERIES = 12
_FILLER_TIME_H = 24


def fit_habits(gels: pd.DataFrame, inputs: Inputs, made: pd.DataFrame) -> Habits:
    timed = gels.loc[made.index].dropna(subset=["time_h", "temperature_C"])
    # Some copies of ZeoSyn have 24 h where the paper gave no time.
    rows = timed.index[timed["time_h"] != _FILLER_TIME_H]
    rows = rows if len(rows) else made.index
    columns = np.column_stack([inputs.gel.drop(columns=HEAT), inputs.osda])[rows]
    heating, weights = inputs.gel.loc[rows, "heating"], made.loc[rows, "weight"]
    line = Ridge(alpha=3.0).fit(columns, heating, weights)
    spread = np.sqrt(np.average((heating - line.predict(columns)) ** 2, weights=weights))
    return Habits(
        heating=np.append(line.coef_, line.intercept_),
        heating_spread=np.array(max(spread, 1.0)),
        silicate_mean=mean_silicate_terms(inputs.gel.loc[made.index]),
    )


def _surprise(logits: np.ndarray, allowed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Minus the log-likelihood of each gel, and its gradient. Column 0 of `allowed` is success."""
    every = np.column_stack([np.zeros(len(logits)), logits])
    seen = np.where(allowed, every, -np.inf)
    total, observed = (logsumexp(values, axis=1, keepdims=True) for values in (every, seen))
    return (total - observed)[:, 0], (np.exp(every - total) - np.exp(seen - observed))[:, 1:]


def fit_failure_effects(gels: pd.DataFrame, terms: pd.DataFrame, prior_spread: float) -> np.ndarray:
    """The most probable effects: terms × FAILURE_KINDS, and then a row of constants.

    An effect is what was known, plus a part that all kinds share, plus a small part for each kind.
    Each series has a constant of its own, so that the effects come from what changes inside one.
    """
    is_failure = gels["outcome"].isin(FAILURES)
    rows = gels[gels["paper"].isin(gels.loc[is_failure, "paper"])]
    series = rows.groupby(["paper", "osda"]).ngroup().to_numpy()
    weights = (_MOST_FROM_A_SERIES / np.bincount(series)[series]).clip(max=1)
    # A failure that was not described may be of any kind.
    kinds = [rows["outcome"].isin([kind, "unspecified"]) for kind in FAILURE_KINDS]
    allowed = np.column_stack([rows["outcome"] == "framework", *kinds])
    values = np.column_stack([terms.loc[rows.index], np.ones(len(rows))])
    known = np.array([*(KNOWN_EFFECTS.get(name, (0, 0, 0)) for name in terms), _PRIOR_CONSTANTS])

    def most_probable(
        start: np.ndarray, spreads: np.ndarray, series_spread: float, weights: np.ndarray
    ) -> np.ndarray:
        """`spreads` is (terms + 1) × (shared part, then kinds). The search is in their units."""

        def effects_of(point: np.ndarray) -> np.ndarray:
            parts = point[: spreads.size].reshape(spreads.shape) * spreads
            return start + parts[:, :1] + parts[:, 1:]

        def cost(point: np.ndarray) -> tuple[float, np.ndarray]:
            offsets = series_spread * point[spreads.size :][series, None]
            surprise, slopes = _surprise(values @ effects_of(point) + offsets, allowed)
            slopes = weights[:, None] * np.column_stack([slopes.sum(axis=1), slopes])
            by_series = series_spread * np.bincount(series, slopes[:, 0])
            gradient = np.append((values.T @ slopes) * spreads, by_series)
            return weights @ surprise + point @ point / 2, gradient + point

        origin = np.zeros(spreads.size + len(np.unique(series)))
        return effects_of(minimize(cost, origin, jac=True, method="L-BFGS-B").x)

    is_free = ~terms.columns.isin(FIXED_EFFECTS)
    constants = np.full(1 + len(FAILURE_KINDS), _CONSTANT_SPREAD)
    slopes = np.outer(is_free, [prior_spread, *[_KIND_SPREAD] * len(FAILURE_KINDS)])
    effects = most_probable(known, np.vstack([slopes, constants]), _SERIES_SPREAD, weights)
    # A new gel belongs to no series, so the constants are fitted again without them.
    alike = _MOST_FROM_A_SERIES * paper_weights(rows["paper"], 1)
    return most_probable(effects, np.vstack([0 * slopes, constants]), 0.0, alike)
