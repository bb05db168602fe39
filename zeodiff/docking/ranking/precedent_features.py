"""What the papers on the target itself, and on its composition, say of each molecule."""

import numpy as np

from zeodiff.chemistry.composition_classes import CLASSES, PHOSPHATES
from zeodiff.docking.ranking.known import Candidates
from zeodiff.docking.ranking.record import Classes, Record
from zeodiff.docking.ranking.weights import Features


def kindred_classes(classes: Classes) -> Classes:
    """All the silicates for a silicate, and all the phosphates for a phosphate."""
    if classes is None:
        return None
    kinds = {name.startswith(PHOSPHATES) for name in classes}
    return frozenset(name for name in CLASSES if name.startswith(PHOSPHATES) in kinds)


def _log_share(record: Record, candidates: Candidates, classes: Classes) -> np.ndarray:
    """Of a molecule's papers, on any framework. Its analogues stand in for one more paper."""
    if classes is None:
        return np.zeros(len(candidates.own))
    inside, stated = record.papers(classes).sum(axis=0), record.papers(CLASSES).sum(axis=0)
    analogues = candidates.analogues @ (inside / np.maximum(stated, 0.5))
    share = (candidates.of_itself(inside) + analogues) / (candidates.of_itself(stated) + 1)
    return np.log(0.01 + share)


def precedent_features(
    record: Record, code: str | None, classes: Classes, candidates: Candidates
) -> Features:
    """For a framework that nobody has made, in any composition, each of them is zero."""
    is_target = np.array(record.frameworks) == code
    anyhow, kindred, exact = (
        record.papers(among)[is_target].sum(axis=0)
        for among in (None, kindred_classes(classes), classes)
    )
    own = candidates.of_itself
    elsewhere = own(record.papers()[~is_target].sum(axis=0))
    return {
        "published": own(np.minimum(kindred, 1)),
        "papers": own(np.log1p(anyhow)),
        # Differences, so that a table with no compositions leaves their weights at zero.
        "papers_in_kind": own(np.log1p(kindred) - np.log1p(anyhow)),
        "papers_in_composition": own(np.log1p(exact) - np.log1p(kindred)),
        "selectivity": own(kindred) / (own(anyhow) + elsewhere + 1),
        "analogues_published": np.log1p(20 * candidates.analogues @ np.log1p(kindred)),
        "used_in_kind": _log_share(record, candidates, kindred_classes(classes)),
        "used_in_composition": _log_share(record, candidates, classes),
    }


def log_selectivity(
    record: Record, code: str | None, classes: Classes, candidates: Candidates
) -> np.ndarray:
    """Of a molecule's papers on this kind of composition, the share that gave the target.

    It is zero for a molecule that has not given the target at all.
    """
    papers = record.papers(kindred_classes(classes))
    here, anywhere = papers[np.array(record.frameworks) == code].sum(axis=0), papers.sum(axis=0)
    return candidates.of_itself(np.where(here > 0, np.log1p(here) - np.log1p(anywhere), 0))
