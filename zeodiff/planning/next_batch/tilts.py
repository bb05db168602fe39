"""The direction in which each unwanted phase lies. These are chemistry, and are not fitted.

A kernel is the same in every direction, and the lesson of a failure is not: a gel that stayed
amorphous speaks against milder gels, and hardly against harsher ones.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from zeodiff.chemistry.framework import Framework, load_framework
from zeodiff.literature.practice import usual_si_al

_FAILURES = {"amorphous": -2.5, "dense": 2.5, "layered": 1.2}
# Ostwald's rule: a gel that is driven further goes on to a denser framework.
_DENSER, _DENSITY_STEP = 1.0, 1.5  # T atoms in 1000 Å³
_MADE_BY_ALKALI = 1.5
# The change in each column of a settled table that has most of its effect.
_STEPS = {"severity": 1.5, "alkali_over_osda": 0.8}


@dataclass(frozen=True)
class Tilt:
    """The rise in a phase's logit, from a run that gave it to a gel with far more of each."""

    severity: float = 0.0
    alkali_over_osda: float = 0.0


def tilt_of(phase: str, target: Framework) -> Tilt:
    """`phase` is a kind of failure or a framework's code."""
    if phase in _FAILURES:
        return Tilt(_FAILURES[phase])
    own, wanted = (f.descriptors["framework_density"] for f in (load_framework(phase), target))
    needs_no_osda = np.isfinite(usual_si_al(phase))
    return Tilt(_DENSER * np.tanh((own - wanted) / _DENSITY_STEP), _MADE_BY_ALKALI * needs_no_osda)


def tilted_logits(
    gels: pd.DataFrame, runs: pd.DataFrame, near: np.ndarray, shares: np.ndarray, tilts: list[Tilt]
) -> np.ndarray:
    """Gels × phases. `near` is gels × runs, from 0 to 1, and `shares` is runs × phases."""
    logits = np.zeros((len(gels), len(tilts)))
    for column, step in _STEPS.items():
        gaps = np.subtract.outer(gels[column].to_numpy(float), runs[column].to_numpy(float))
        # The constant lets the effect fade far from any run that gave the phase.
        direction = (near * np.tanh(gaps / step)) @ shares / (near @ shares + 0.3)
        logits += direction * [getattr(tilt, column) for tilt in tilts]
    return logits


def shifts(gels: pd.DataFrame, runs: pd.DataFrame, tilts: list[Tilt]) -> np.ndarray:
    """Gels × phases: the rise in each logit, from the run in the same position to the gel."""
    logits = np.zeros((len(gels), len(tilts)))
    for column, step in _STEPS.items():
        gaps = gels[column].to_numpy(float) - runs[column].to_numpy(float)
        logits += np.outer(np.tanh(gaps / step), [getattr(tilt, column) for tilt in tilts])
    return logits
