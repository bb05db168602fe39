"""The area under the ROC curve: the chance that a hit scores above a miss. A tie counts half."""

import numpy as np
from scipy.stats import rankdata


def auc(positives: np.ndarray, negatives: np.ndarray, axis: int = -1) -> np.ndarray:
    """The Mann-Whitney form, which unlike scikit-learn's takes all resamples at once."""
    ranks = rankdata(np.concatenate([positives, negatives], axis), axis=axis)
    count = positives.shape[axis]
    mean_rank = np.take(ranks, range(count), axis).mean(axis)
    return (mean_rank - (count + 1) / 2) / negatives.shape[axis]


def auc_of_hits(is_hit: np.ndarray, scores: np.ndarray) -> float:
    """NaN unless there is both a hit and a miss."""
    if is_hit.all() or not is_hit.any():
        return np.nan
    return float(auc(scores[is_hit], scores[~is_hit]))
