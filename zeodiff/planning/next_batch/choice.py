"""A batch from many gels: each is the best one, supposing that those before it fail."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from zeodiff.planning.next_batch.belief import Belief
from zeodiff.planning.next_batch.repeats import Tolerance, copies

_SHORTLIST = 1500
# How fully the earlier gels are supposed to fail. That is right for a first hit. Once there is one,
# more hits are wanted, and they lie near one another.
_CAUTION_BEFORE_A_HIT, _CAUTION_AFTER = 1.0, 0.2


def choose_batch(
    belief: Belief,
    gels: pd.DataFrame,
    n: int,
    tolerance: Tolerance,
    pending: pd.DataFrame,
    curiosity: float = 0.0,
    accepts: Callable[[pd.Series, pd.DataFrame], bool] | None = None,
) -> pd.DataFrame:
    """At most n of the gels, best first, each with its `chance`.

    Parameters
    ----------
    gels
        A settled table with each gel's `worth` if it works. Those of a higher `reserve` are taken
        only when no other is left.
    tolerance
        A gel that is this close to a chosen one is held in reserve.
    pending
        Runs that are still in the oven. They are supposed to fail, like the batch's own.
    curiosity
        The standard deviations that are added to each gel's logit, in favour of the unknown.
    accepts
        Takes a gel and the batch so far. One that it refuses is held in reserve.
    """
    if gels.empty:
        return gels.assign(chance=np.nan)
    sober, belief = belief, belief.hopeful(gels)
    chances = belief.chances(gels)
    order = np.lexsort([-chances * gels["worth"], gels["reserve"]])[:_SHORTLIST]
    every = gels = gels.iloc[order]
    chances, pending = chances[order], pending.tail(_SHORTLIST)
    if len(pending):
        chances = np.r_[chances, belief.chances(pending)]
        every = pd.concat([gels, pending], ignore_index=True)
    logits, covariance = logit(chances.clip(1e-9, 1 - 1e-9)), belief.covariance(every)
    has_hit = belief.runs["is_hit"].any()
    caution = _CAUTION_AFTER if has_hit else _CAUTION_BEFORE_A_HIT

    def suppose_failure(place: int) -> None:
        """One Newton step towards the belief that a failure there would leave."""
        chance, link = expit(logits[place]), covariance[place].copy()
        curvature = caution * chance * (1 - chance)
        damping = 1 + curvature * link[place]
        logits[:] -= link * caution * chance / damping
        covariance[:] -= np.outer(link, link * curvature / damping)

    for place in range(len(gels), len(every)):
        suppose_failure(place)
    reserve, refused = gels["reserve"].to_numpy(float, copy=True), set()
    is_copy, chosen = copies(gels, gels, tolerance), list[int]()
    while len(chosen) < min(n, len(gels)):
        spreads = np.sqrt(covariance.diagonal().clip(0))
        value = expit(logits + curiosity * spreads)[: len(gels)] * gels["worth"].to_numpy()
        best = int(np.lexsort([-value, reserve])[0])
        if accepts and best not in refused and not accepts(gels.iloc[best], gels.iloc[chosen]):
            refused.add(best)
            reserve[best] += 1
            continue
        chosen.append(best)
        reserve += is_copy[:, best] & is_copy[best]
        reserve[best] = np.inf
        suppose_failure(best)
    return gels.iloc[chosen].assign(chance=sober.chances(gels.iloc[chosen]))
