"""How far a plan can be trusted: what the model was trained on, and what speaks against it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from zeodiff.cautions import Caution, warning
from zeodiff.chemistry.gel import COMPONENTS
from zeodiff.chemistry.target import Target
from zeodiff.literature.shared_features import count_of, shared_features

NO_LITERATURE = "No precedents, as ZeoSyn is not on this machine."
_HELD_OUT = {
    "system": "pairs held out from training",
    "new_osda": "OSDAs held out from training",
    "framework": "known frameworks held out from training",
}


@dataclass(frozen=True)
class Training:
    """Whether the model saw each in training, and its scores on held-out cases of this kind."""

    framework: bool
    osda: bool
    pair: bool
    case: str  # a key of _HELD_OUT
    scores: Mapping[str, float]

    @property
    def accuracy(self) -> str:
        recall = "The model has seen routes for this pair, so expect recipes close to them. "
        lead = recall if self.pair else ""
        if not self.scores:
            return f"{lead}This model file records no accuracy on held-out routes."
        return (
            f"{lead}For {_HELD_OUT[self.case]}, the best of ten recipes matched "
            f"{self.scores['best_of_10']:.0%} of a published route's twelve parameters, absent "
            f"components included (a random forest: {self.scores['forest_best_of_10']:.0%}). That "
            "is agreement with the literature, not a chance of crystals: no recipe was run."
        )


def training_of(provenance: Mapping[str, Any], code: str | None, osda: str) -> Training:
    systems = {tuple(system) for system in provenance.get("systems", ())}
    framework = any(known == code for known, _ in systems)
    known_osda, measured = any(key == osda for _, key in systems), provenance.get("accuracy", {})
    case = "system" if framework else "framework"
    if framework and not known_osda and "new_osda" in measured:
        case = "new_osda"
    return Training(framework, known_osda, (code, osda) in systems, case, measured.get(case, {}))


def literature_cautions(
    target: Target, gels: pd.DataFrame, comparable: pd.DataFrame, shared: str
) -> list[Caution]:
    """What most published routes of the recipes' families rely on and the recipes don't give."""
    if shared not in ("pair", "framework"):
        code = target.framework.code
        return (
            [warning(f"No route at hand makes {code} from gels of these families.")] if code else []
        )
    comparable = comparable[comparable["paper"].notna()]
    # Each recipe's own weigh-out and precedents speak of seeds and of a parent zeolite.
    held = [*(name for name in COMPONENTS if (gels[name] > 0).any()), "seeds", "parent"]
    return [
        warning(
            f"{count_of(feature.routes, len(comparable), 'published')} for this {shared} "
            f"{feature.words}{f' ({feature.examples})' * bool(feature.examples)}."
        )
        for feature in shared_features(comparable, held)
    ]
