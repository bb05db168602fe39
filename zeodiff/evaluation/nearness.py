"""Whether recipes are near a published route, as a chemist with ten autoclaves would count it."""

import numpy as np

from zeodiff.chemistry.gel import CONDITIONS, PARAMETERS

# OH is bookkeeping, so it is not compared.
COMPARED_AMOUNTS = tuple(name for name in PARAMETERS if name not in ("OH/T", *CONDITIONS))
TRACE = 0.02  # added to every amount, so that a trace is near to none
NEAR_FACTOR = 2
NEAR_C = 20
NEAR_TIMES = (0.7, 5.0)  # a recipe's time over the route's
FILLER_H = 24  # what our copy of ZeoSyn says where a paper gave no time
_TOO_SHORT = 0.5

_AMOUNTS = [PARAMETERS.index(name) for name in COMPARED_AMOUNTS]
_TEMPERATURE, _TIME = (PARAMETERS.index(name) for name in CONDITIONS)


def bench_scores(recipes: np.ndarray, published: np.ndarray) -> dict[str, float]:
    """`near_1`, `near_10` and `too_short` of one system. Both arrays hold capped parameters.

    A value that was not reported is not compared. `too_short` is the share of the first ten recipes
    that heat for under half of the shortest published time, and NaN if any of those is in doubt.
    """
    ours = recipes[:10, None]
    factors = (ours[..., _AMOUNTS] + TRACE) / (published[:, _AMOUNTS] + TRACE)
    hours = np.where(published[:, _TIME] == FILLER_H, np.nan, published[:, _TIME])
    longer = ours[..., _TIME] / hours
    is_far = ((factors > NEAR_FACTOR) | (factors < 1 / NEAR_FACTOR)).any(axis=2)
    is_far |= np.abs(ours[..., _TEMPERATURE] - published[:, _TEMPERATURE]) > NEAR_C
    is_far |= (longer < NEAR_TIMES[0]) | (longer > NEAR_TIMES[1])
    is_short = (longer < _TOO_SHORT).all(axis=1)
    return {
        "near_1": float(not is_far[0].all()),
        "near_10": float(not is_far.all()),
        "too_short": np.nan if np.isnan(hours).any() else float(is_short.mean()),
    }
