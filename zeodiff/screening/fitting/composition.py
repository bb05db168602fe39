"""One model for a framework's house and its Si fraction, so that the two agree.

It learns from known frameworks alone. The four-class SVM also has to set each house apart from the
hypothetical frameworks, so among those it mostly measures how hypothetical they are.
A strained hypothetical framework has the spectrum of a phosphate, so its rings count as well.
"""

from collections.abc import Sequence

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold

from zeodiff.screening.fitting.estimators import fit_scaler, unscaled
from zeodiff.screening.linear import Linear
from zeodiff.screening.ranker import RING_KINDS

FOLDS = 5


def fit_houses(
    spectra: np.ndarray,
    rings: np.ndarray,
    houses: np.ndarray,
    penalties: Sequence[float],
    seed: int,
) -> tuple[Linear, list[str], float]:
    """Logistic regression: log odds, their houses, and the C chosen.

    Classes are not balanced, since an expected Si fraction needs the true odds.
    """
    scaler = fit_scaler(spectra)
    # A rotation changes nothing but the time: there are fewer frameworks than features.
    axes = PCA(svd_solver="full").fit(scaler.transform(spectra)).components_.T
    kinds = rings[:, None] == np.array(RING_KINDS, object)
    names, sizes = np.unique(houses, return_counts=True)
    search = GridSearchCV(
        LogisticRegression(solver="newton-cg"),
        {"C": list(penalties)},
        scoring="neg_log_loss",
        cv=StratifiedKFold(min(FOLDS, sizes.min()), shuffle=True, random_state=seed),
    ).fit(np.hstack([scaler.transform(spectra) @ axes, kinds]), houses)
    model = search.best_estimator_
    planes = np.vstack([model.coef_.T, model.intercept_])
    if len(names) == 2:  # scikit-learn then gives only the second's odds against the first
        planes = np.hstack([np.zeros_like(planes), planes])
    on_axes, of_rings, (bias,) = np.split(planes, [axes.shape[1], -1])
    of_spectra = unscaled(scaler, axes @ on_axes, bias)
    log_odds = Linear(np.vstack([of_spectra.weights, of_rings]), of_spectra.bias)
    return log_odds, names.tolist(), float(model.C)


def fit_si_fraction(names: list[str], houses: np.ndarray, fractions: np.ndarray) -> Linear:
    """From the houses' probabilities to the expected Si fraction, by the mean of each."""
    members = [fractions[houses == name] for name in names]
    means = [(own if len(own) else fractions).mean() for own in members]
    return Linear(np.array(means), np.zeros(()))
