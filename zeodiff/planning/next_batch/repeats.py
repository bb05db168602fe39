"""Gels that would only tell a lab what it already knows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from zeodiff.planning.next_batch.coordinates import (
    COORDINATES,
    HANDLING,
    TRACES,
    UNIT_TEMPERATURE_C,
    UNIT_TIME_DECADES,
    points,
    same_osda,
)
from zeodiff.planning.next_batch.leftovers import heating_faults

_GAPS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Tolerance:
    """Gels are alike if no amount differs by the factor `amount`, and so on."""

    amount: float
    temperature_C: float
    time: float
    ignored: tuple[str, ...] = ()


# A proposal must differ by a step that is worth an autoclave. Its hydroxide follows from its
# cations, and its ageing and stirring are the lab's own, so those make no new gel.
WORTH_A_RUN = Tolerance(1.3, 9, 1.45, ignored=("OH", "aged", "stirred"))
# Two proposals of one batch differ by more.
APART = Tolerance(1.4, 9, 1.45, WORTH_A_RUN.ignored)
# A chemist's own list may be a finer grid.
NEAR_COPY = Tolerance(1.1, 4, 1.15)
SAME = Tolerance(1.01, 1, 1.01)


def _compared(
    gels: pd.DataFrame, runs: pd.DataFrame, tolerance: Tolerance
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Gels × runs: whether all but the heating is alike, then the tolerances hotter and longer."""
    ours, theirs = points(gels), points(runs)
    amounts = [place for place, name in enumerate(TRACES) if name not in tolerance.ignored]
    alike = cdist(ours[:, amounts], theirs[:, amounts], "chebyshev") < np.log10(tolerance.amount)
    alike &= same_osda(gels, runs) & same_osda(gels, runs, "osda2")

    def gaps(name: str) -> np.ndarray:
        place = COORDINATES.index(name)
        return np.subtract.outer(ours[:, place], theirs[:, place])

    # Adding seeds makes a new experiment, but leaving them out of a failure does not.
    for step in (step for step in HANDLING if step not in tolerance.ignored):
        alike &= gaps(step) <= 0
    hotter = gaps("temperature_C") * UNIT_TEMPERATURE_C / tolerance.temperature_C
    return alike, hotter, gaps("time_h") * UNIT_TIME_DECADES / np.log10(tolerance.time)


def copies(gels: pd.DataFrame, runs: pd.DataFrame, tolerance: Tolerance) -> np.ndarray:
    """For each gel and each run of two settled tables, whether the gel only repeats the run."""
    alike, hotter, longer = _compared(gels, runs, tolerance)
    return np.asarray(alike & (np.abs(hotter) < 1) & (np.abs(longer) < 1))


def repeats_any(gels: pd.DataFrame, runs: pd.DataFrame, tolerance: Tolerance) -> np.ndarray:
    found = np.zeros(len(gels), bool)
    for part in _parts(runs, len(gels)):
        found |= copies(gels, part, tolerance).any(axis=1)
    return found


def goes_the_wrong_way(gels: pd.DataFrame, runs: pd.DataFrame, tolerance: Tolerance) -> np.ndarray:
    """Marks an amorphous run's gel that is heated no more, and a dense one's heated no less."""
    found, faults = np.zeros(len(gels), bool), heating_faults(runs)
    for outcome, sign in (("amorphous", 1), ("dense", -1)):
        for part in _parts(runs[faults == outcome], len(gels)):
            alike, hotter, longer = _compared(gels, part, tolerance)
            found |= (alike & (sign * hotter < 1) & (sign * longer < 1)).any(axis=1)
    return found


def _parts(runs: pd.DataFrame, gels: int) -> list[pd.DataFrame]:
    size = max(_GAPS_AT_ONCE // max(gels, 1), 1)
    return [runs.iloc[start : start + size] for start in range(0, len(runs), size)]
