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
    "system": "held-out pairs of a known framework and a known OSDA",
    "new_osda": "held-out pairs of a known framework and a new OSDA",
    "framework": "pairs whose real framework was held out from training",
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
        if self.pair:
            return (
                "The model has seen routes for this pair, so expect recipes close to them. "
                "No recipe was run."
            )
        if not self.scores:
            return "This model file records no accuracy for a case like this. No recipe was run."
        return (
            f"Of {self.scores['systems']} {_HELD_OUT[self.case]}, {self.scores['near_1']:.0%} had "
            f"a published route near their first recipe, and {self.scores['near_10']:.0%} near one "
            "of ten. Near is within a factor of two in every amount, within 20 °C, and heated long "
            "enough. That is agreement with the literature, not a chance of crystals: no recipe "
            "was run."
        )


def training_of(provenance: Mapping[str, Any], code: str | None, osda: str) -> Training:
    systems = {tuple(system) for system in provenance.get("systems", ())}
    framework = any(known == code for known, _ in systems)
    known_osda, pair = any(key == osda for _, key in systems), (code, osda) in systems
    case = ("system" if known_osda else "new_osda") if framework else "framework"
    scores = provenance.get("accuracy", {}).get(case, {})
    # A file of zeodiff 0.2.0 has scores for another way of choosing recipes.
    is_measured = "near_10" in scores and not pair
    return Training(framework, known_osda, pair, case, scores if is_measured else {})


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
