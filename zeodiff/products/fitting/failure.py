"""Fit the chance of failure, on the papers that report their failures.

A paper without any says nothing about them: it left them out. Counting its gels as successes would
teach that phosphates never fail, and that germanium does.
"""

from dataclasses import dataclass, replace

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
_CONSTANT_SPREAD, _KIND_SPREAD, _SERIES_SPREAD = 1.0, 0.2, 0.7
_SCALES = np.linspace(0.4, 1, 7)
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


@dataclass(frozen=True)
class _Gels:
    """`allowed` says which of success and FAILURE_KINDS each gel may have been."""

    values: np.ndarray  # gels × terms
    allowed: np.ndarray
    series: np.ndarray
    weights: np.ndarray

    def most_probable(
        self, start: np.ndarray, spreads: np.ndarray, series_spread: float
    ) -> tuple[np.ndarray, float]:
        """The changes to logits that are `start` (terms × kinds), and minus their log-probability.

        A term's change is a part that all kinds share, plus a part for each. `spreads` has the
        prior's standard deviations of those parts (terms × 4), and the search is in their units.
        """

        def changes(point: np.ndarray) -> np.ndarray:
            parts = point[: spreads.size].reshape(spreads.shape) * spreads
            return parts[:, :1] + parts[:, 1:]

        def cost(point: np.ndarray) -> tuple[float, np.ndarray]:
            offsets = series_spread * point[spreads.size :][self.series, None]
            logits = np.pad(start + self.values @ changes(point) + offsets, ((0, 0), (1, 0)))
            seen = np.where(self.allowed, logits, -np.inf)
            total, observed = (
                logsumexp(values, axis=1, keepdims=True) for values in (logits, seen)
            )
            slopes = self.weights[:, None] * (np.exp(logits - total) - np.exp(seen - observed))
            slopes[:, 0] *= -1  # what raises every kind of failure lowers success
            by_series = series_spread * np.bincount(self.series, slopes[:, 0])
            gradient = np.append((self.values.T @ slopes) * spreads, by_series) + point
            return self.weights @ (total - observed)[:, 0] + point @ point / 2, gradient

        origin = np.zeros(spreads.size + len(np.unique(self.series)))
        found = minimize(cost, origin, jac=True, method="L-BFGS-B")
        return changes(found.x), found.fun


def fit_failure_effects(gels: pd.DataFrame, terms: pd.DataFrame, prior_spread: float) -> np.ndarray:
    """The most probable effects: terms × FAILURE_KINDS, and then a row of constants.

    Each series has a constant of its own, so that the effects come from what changes inside one.
    They carry over only in part to another paper. So they are then scaled down as far as best
    predicts each `fold` of papers from the others, and the constants are fitted to match.
    """
    rows = gels[gels["paper"].isin(gels.loc[gels["outcome"].isin(FAILURES), "paper"])]
    series = rows.groupby(["paper", "osda"]).ngroup().to_numpy()
    # A failure that was not described may be of any kind.
    kinds = [rows["outcome"].isin([kind, "unspecified"]) for kind in FAILURE_KINDS]
    frank = _Gels(
        values=np.column_stack([terms.loc[rows.index], np.ones(len(rows))]),
        allowed=np.column_stack([rows["outcome"] == "framework", *kinds]),
        series=series,
        weights=(_MOST_FROM_A_SERIES / np.bincount(series)[series]).clip(max=1),
    )
    known = np.array([*(KNOWN_EFFECTS.get(name, (0, 0, 0)) for name in terms), _PRIOR_CONSTANTS])
    if rows.empty:
        return known
    slopes = np.outer(~terms.columns.isin(FIXED_EFFECTS), [prior_spread, *[_KIND_SPREAD] * 3])
    constants = np.full(4, _CONSTANT_SPREAD)
    is_scaled = np.append(~terms.columns.isin(KNOWN_EFFECTS.keys() - {"implausible"}), False)

    def fitted(is_used: np.ndarray | bool) -> np.ndarray:
        used, spreads = (
            replace(frank, weights=frank.weights * is_used),
            np.vstack([slopes, constants]),
        )
        return known + used.most_probable(frank.values @ known, spreads, _SERIES_SPREAD)[0]

    fold, effects = rows["fold"].to_numpy(), fitted(True)
    without = {number: fitted(fold != number) for number in np.unique(fold)}
    unseen = np.array([without[number] for number in fold])  # gels × terms × kinds
    unseen[:, -1] = effects[-1]
    papers = replace(frank, weights=_MOST_FROM_A_SERIES * paper_weights(rows["paper"], 1))
    trials = []
    for scale in _SCALES:
        factors = np.where(is_scaled, scale, 1)[:, None]
        logits = np.einsum("gt,gtk->gk", frank.values, factors * unseen)
        changes, cost = papers.most_probable(logits, np.vstack([0 * slopes, constants]), 0.0)
        trials.append((cost, factors * effects + changes))
    return min(trials, key=lambda trial: trial[0])[1]
