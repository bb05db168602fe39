"""Published pairs, with every one of their molecules docked in every one of their frameworks."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage

from zeodiff.chemistry.framework import load_framework
from zeodiff.docking.energies import RIVAL_PANEL, binding_energies
from zeodiff.docking.ranking.known import Known
from zeodiff.docking.ranking.record import Record
from zeodiff.docking.ranking.views import (
    DOCKING_VIEWS,
    Fit,
    framework_views,
    molecule_views,
    rows_of,
)

PROBES = 40


@dataclass(frozen=True, eq=False)
class Corpus:
    """`known` and `fit` (which is [framework, molecule]) follow the record of `pairs`."""

    pairs: pd.DataFrame
    known: Known
    fit: Fit

    def places(self, record: Record) -> tuple[np.ndarray, np.ndarray]:
        """Where the frameworks and molecules of a part of the pairs stand in the whole."""
        whole = self.known.record
        return (
            pd.Index(whole.frameworks).get_indexer(record.frameworks),
            pd.Index(whole.osdas).get_indexer(record.osdas),
        )

    def fit_in(self, code: str) -> Fit:
        return self.fit[self.known.record.frameworks.index(code)]

    def only(self, pairs: pd.DataFrame) -> "Corpus":
        rows, columns = self.places(record := Record.of(pairs))
        frameworks, molecules = (
            rows_of(self.known.frameworks, rows),
            rows_of(self.known.molecules, columns),
        )
        known = replace(self.known, record=record, frameworks=frameworks, molecules=molecules)
        return Corpus(pairs, known, self.fit[np.ix_(rows, columns)])

    def without_docking(self) -> "Corpus":
        frameworks, molecules = (
            {name: view for name, view in views.items() if name not in DOCKING_VIEWS}
            for views in (self.known.frameworks, self.known.molecules)
        )
        return replace(self, known=replace(self.known, frameworks=frameworks, molecules=molecules))


def build_corpus(pairs: pd.DataFrame, workers: int | None = None, progress: bool = False) -> Corpus:
    record, panel = Record.of(pairs), list(RIVAL_PANEL)
    frameworks = [load_framework(code) for code in record.frameworks]
    fit, in_rivals = (
        Fit.of(binding_energies(hosts, record.osdas, workers=workers, progress=progress))
        for hosts in (frameworks, panel)
    )
    probes = _spread_out(in_rivals.per_si.T)
    views = framework_views(frameworks, fit[:, probes]), molecule_views(record.osdas, in_rivals)
    keys = [record.osdas[place] for place in probes]
    return Corpus(pairs, Known(record, *views, keys, panel), fit)


def _spread_out(profiles: np.ndarray) -> np.ndarray:
    """The most typical molecule of each group that likes the same hosts."""
    groups = fcluster(linkage(profiles, "ward"), PROBES, "maxclust")
    chosen = []
    for group in np.unique(groups):
        (members,) = np.nonzero(groups == group)
        offsets = profiles[members] - profiles[members].mean(axis=0)
        chosen.append(members[np.square(offsets).sum(axis=1).argmin()])
    return np.array(chosen)
