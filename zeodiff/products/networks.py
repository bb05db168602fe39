"""Two small networks, written once for numpy, which predicts, and torch, which fits."""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np

Weights = Mapping[str, Any]


def _silu(values: Any, arrays: ModuleType) -> Any:
    return values * (1 + arrays.tanh(values / 2)) / 2


def framework_terms(
    weights: Weights, gels: Any, frameworks: Any, kept: Any = 1.0, arrays: ModuleType = np
) -> tuple[Any, Any]:
    """How well each gel suits each framework, and how far it trusts each kind of evidence.

    A framework's logit is `suits + trust @ evidence`. A gel and a framework each become a short
    vector, and `suits` is their product. The framework's comes from its descriptors, so that what
    germanium does for one net with double four-rings it does for all, made or not. `own` adds what
    is peculiar to a framework that was trained on.

    Parameters
    ----------
    gels : gels × columns
    frameworks : frameworks × descriptors
    kept : gels × hidden units, the mask for dropout

    Returns
    -------
    suits : gels × frameworks
    trust : gels × kinds of evidence
    """
    hidden = _silu(gels @ weights["hidden"] + weights["hidden_bias"], arrays) * kept
    wants = hidden @ weights["wants"] + gels @ weights["wants_directly"] + weights["wants_bias"]
    offers = frameworks @ weights["offers"] + weights["own"]
    return wants @ offers.T, hidden @ weights["trust"] + weights["trust_bias"]


def plausibility(weights: Weights, gels: Any, arrays: ModuleType = np) -> Any:
    """The log-odds that each gel is a published success, and not one that was changed at random."""
    first = _silu(gels @ weights["first"] + weights["first_bias"], arrays)
    second = _silu(first @ weights["second"] + weights["second_bias"], arrays)
    return (second @ weights["last"] + weights["last_bias"])[:, 0]
