"""What the next batch is for: to find the target, to make it pure, or to make it for less."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from zeodiff.errors import InputError

SAVINGS = {"time": "time_h", "osda": "SDA"}
PURE_SHARE = 0.95
# A saving counts from this factor, and one beyond the second is worth no more.
_LEAST_SAVING, _FULL_SAVING = 1.15, 4.0
_SHORTFALL_COST = 0.6


@dataclass(frozen=True)
class Goal:
    """`best` is the run to beat. `saving` is the column to lower, at the stage "save"."""

    stage: Literal["find", "purify", "widen", "save"]
    best: pd.Series | None = None
    saving: str = ""

    def worth(self, gels: pd.DataFrame) -> np.ndarray:
        """What each gel would be worth if it gave the target, from 0 to 1."""
        if self.best is None or not self.saving:
            return np.ones(len(gels))
        factor = (self.best[self.saving] / gels[self.saving].clip(lower=1e-9)).to_numpy(float)
        gain = np.log(factor.clip(1, _FULL_SAVING)) / np.log(_FULL_SAVING)
        # A crystallisation that is only cut short may not finish, so heat or base should make up.
        shortfall = (self.best["severity"] - gels["severity"]).clip(lower=0).to_numpy(float)
        gain *= np.exp(-_SHORTFALL_COST * shortfall)
        return np.where(factor >= _LEAST_SAVING, gain, 0.0)


def read_saving(minimise: str | None) -> str:
    """The column of a gel table that "time" or "osda" means, or "" for neither."""
    if minimise and minimise.strip().lower() not in SAVINGS:
        refusal = f"only the time or the osda can be minimised, not {minimise[:40]!r}"
        raise InputError(refusal, "minimise")
    return SAVINGS[minimise.strip().lower()] if minimise else ""


def goal_of(runs: pd.DataFrame, saving: str = "") -> Goal:
    """`runs` are those that count towards the request, each with its `target_share`."""
    formed = runs[runs["target_share"] > 0]
    if formed.empty:
        return Goal("find")
    pure = formed[formed["target_share"] >= PURE_SHARE]
    if pure.empty:
        return Goal("purify", formed.iloc[::-1].nlargest(1, "target_share").iloc[0])
    if saving and (measured := pure[pure[saving] > 0]).size:
        return Goal("save", measured.nsmallest(1, saving).iloc[0], saving)
    return Goal("widen", pure.iloc[-1])
