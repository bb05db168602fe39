"""A Gaussian process that corrects the logits of a prior over several classes.

It is Laplace's approximation for a softmax (Rasmussen and Williams, 2006, section 3.5).
scikit-learn's classifier has no prior mean, takes no mixtures as labels and treats each class
apart. GPyTorch and BoTorch could be made to do this by variational inference, but what they add is
fitting a kernel and climbing an acquisition function. Four runs cannot fit a kernel, and the gels
to choose from are a list, so they would be two large dependencies for one convex problem.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

_JITTER = 1e-6


def matern(distances: np.ndarray) -> np.ndarray:
    """The Matérn 3/2 correlation, for distances in lengths."""
    scaled = np.sqrt(3) * distances
    return (1 + scaled) * np.exp(-scaled)


@dataclass(frozen=True)
class Correction:
    """logits(x) = mean(x) + trust · prior(x) + kernel(x, runs) @ weights."""

    weights: np.ndarray  # runs × classes
    trust: float  # negative where the runs contradict the prior, which flattens it
    fitted: np.ndarray  # runs × classes: the probabilities at the runs


def fit_correction(
    kernel: np.ndarray, mean: np.ndarray, prior: np.ndarray, shares: np.ndarray, trust_spread: float
) -> Correction:
    """The likeliest correction. `kernel` is runs × runs, and the others are runs × classes."""
    if not len(kernel):
        return Correction(np.zeros_like(mean), 0.0, np.zeros_like(mean))
    root = np.linalg.cholesky(kernel + _JITTER * np.eye(len(kernel)))

    def logits(white: np.ndarray) -> np.ndarray:
        return mean + trust_spread * white[0] * prior + root @ white[1:].reshape(mean.shape)

    def loss(white: np.ndarray) -> tuple[float, np.ndarray]:
        """Of parameters that are standard normal before any run."""
        logs = log_softmax(logits(white), axis=1)
        errors = np.exp(logs) - shares
        slopes = np.r_[trust_spread * (errors * prior).sum(), (root.T @ errors).ravel()]
        return white @ white / 2 - (shares * logs).sum(), white + slopes

    # A prior that is wrong may be ignored, but not turned upside down.
    bounds = [(-1 / trust_spread, None)] + [(None, None)] * mean.size
    best = minimize(loss, np.zeros(1 + mean.size), jac=True, bounds=bounds, method="L-BFGS-B").x
    weights = np.linalg.solve(root.T, best[1:].reshape(mean.shape))
    return Correction(weights, trust_spread * best[0], softmax(logits(best), axis=1))


def explained(kernel: np.ndarray, chances: np.ndarray, cross: np.ndarray) -> np.ndarray:
    """Runs × points: E such that one class's covariance falls by cross @ E.

    `chances` are that class's at the runs, and `cross` is the kernel from points to runs.
    """
    if not len(kernel):
        return cross.T
    noise = 1 / np.clip(chances * (1 - chances), 1e-3, None)
    return np.asarray(cho_solve(cho_factor(kernel + np.diag(noise)), cross.T))
