"""The model that scores OSDAs, and its file."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from zeodiff.docking.ranking.known import Candidates, Known
from zeodiff.docking.ranking.precedent_features import log_selectivity, precedent_features
from zeodiff.docking.ranking.prospect_features import prospect_features
from zeodiff.docking.ranking.record import Classes, Record
from zeodiff.docking.ranking.views import Fit, Host, Views
from zeodiff.docking.ranking.weights import Features, weighted_sum
from zeodiff.storage.model_file import SHIPPED_DIR, ModelFile, read_model_file, write_model_file

KIND = "ranker of OSDAs"
SHIPPED_PATH = SHIPPED_DIR / "osda_ranker.safetensors"
# Far more than any two scores differ by, so that every misfit comes after all that fit.
MISFIT_PENALTY = 100.0
# The fit predicts what papers use, which flatters a cheap molecule that has been tried in
# everything. A chemist wants this product, so a pair's other products count against it.
SELECTIVITY_WEIGHT = 0.6
_SETTINGS = ("prospect_weights", "precedent_weights", "offset")


@dataclass(frozen=True, eq=False, repr=False)
class OsdaRanker:
    """Two weighted sums: a molecule's prospects, then those with the target's own papers.

    Attributes
    ----------
    offset
        The mean prospect in training, so that an ordinary molecule scores about zero.
    """

    known: Known
    prospect_weights: dict[str, float]
    precedent_weights: dict[str, float]
    offset: float
    provenance: dict[str, Any]

    @property
    def record(self) -> Record:
        return self.known.record

    def prospects(self, host: Host, candidates: Candidates, fit: Fit) -> Features:
        papers = self.record.papers() * (np.array(self.record.frameworks) != host.code)[:, None]
        features = prospect_features(self.known, papers, host, candidates, fit)
        return {"prospects": weighted_sum(self.prospect_weights, features) - self.offset}

    def scores(self, host: Host, classes: Classes, candidates: Candidates, fit: Fit) -> np.ndarray:
        """A score for each candidate, which does not depend on the other candidates."""
        features = self.prospects(host, candidates, fit)
        features |= precedent_features(self.record, host.code, classes, candidates)
        scores = weighted_sum(self.precedent_weights, features)
        scores += SELECTIVITY_WEIGHT * log_selectivity(self.record, host.code, classes, candidates)
        return scores - MISFIT_PENALTY * (host.is_docked & (fit.per_osda == 0))

    def save(self, path: str | Path) -> None:
        config = {name: getattr(self, name) for name in _SETTINGS}
        config |= {"probes": self.known.probes, "panel": self.known.panel}
        arrays = {
            f"{side}.{name}": view.astype(np.uint16 if name == "fingerprint" else np.float32)
            for side in ("frameworks", "molecules")
            for name, view in getattr(self.known, side).items()
        }
        config["record"] = self.record.to_json()
        write_model_file(ModelFile(KIND, config, arrays, self.provenance), path)


def load_osda_ranker(path: str | Path | None = None) -> OsdaRanker:
    """The model in a file from `python -m zeodiff.fit_osda_ranker`, or the shipped one."""
    if path is None:
        return _shipped()
    file = read_model_file(path, KIND)
    views: dict[str, Views] = {"frameworks": {}, "molecules": {}}
    for label, array in sorted(file.arrays.items()):
        side, name = label.split(".")
        views[side][name] = array.astype(float)
    record, docked = (
        Record.from_json(file.config["record"]),
        (file.config["probes"], file.config["panel"]),
    )
    known = Known(record, views["frameworks"], views["molecules"], *docked)
    settings = {name: file.config[name] for name in _SETTINGS}
    return OsdaRanker(known, provenance=file.provenance, **settings)


@cache
def _shipped() -> OsdaRanker:
    return load_osda_ranker(SHIPPED_PATH)
