"""A weighted sum of named features, fitted so that published molecules come first.

For one framework, the chance of molecule m is softmax(w · x)ₘ: a conditional logit. Only
differences within a framework count, so nothing is learnt from how much it has been studied.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

Features = dict[str, np.ndarray]  # each has a value for every molecule


@dataclass(frozen=True)
class Example:
    features: Features
    published: np.ndarray  # how much each molecule counts as a right answer


def weighted_sum(weights: dict[str, float], features: Features) -> np.ndarray:
    return np.sum([weight * features[name] for name, weight in weights.items()], axis=0)


def fit_weights(examples: Sequence[Example], penalty: float) -> dict[str, float]:
    """`penalty` is on the squared weights of standardised features."""
    from scipy.optimize import minimize

    names = list(examples[0].features)
    tables = [np.column_stack([example.features[name] for name in names]) for example in examples]
    rows = np.vstack([table - table.mean(axis=0) for table in tables])
    spreads = np.maximum(rows.std(axis=0), 1e-6)
    rows /= spreads
    sizes = np.array([len(table) for table in tables])
    starts = sizes.cumsum() - sizes
    # A framework counts by the square root of its published molecules, so that MFI is not all.
    wanted = np.concatenate([e.published / np.sqrt(e.published.sum()) for e in examples])
    wanted /= wanted.sum()
    shares = np.add.reduceat(wanted, starts).repeat(sizes)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = rows @ weights
        scores -= np.maximum.reduceat(scores, starts).repeat(sizes)
        log_chances = scores - np.log(np.add.reduceat(np.exp(scores), starts)).repeat(sizes)
        gradient = (shares * np.exp(log_chances) - wanted) @ rows + 2 * penalty * weights
        return penalty * weights @ weights - wanted @ log_chances, gradient

    found = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B")
    return dict(zip(names, (found.x / spreads).tolist(), strict=True))
