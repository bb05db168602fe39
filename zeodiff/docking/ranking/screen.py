"""Dock a list of molecules in a framework and in its rivals, and score them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from zeodiff.chemistry.composition_classes import CLASSES, PHOSPHATES
from zeodiff.chemistry.framework import Framework
from zeodiff.docking.energies import Energies, binding_energies, library_keys
from zeodiff.docking.ranking.first_choices import first_choices
from zeodiff.docking.ranking.known import Candidates
from zeodiff.docking.ranking.ranker import OsdaRanker
from zeodiff.docking.ranking.record import Classes
from zeodiff.docking.ranking.verdict import brief_reason
from zeodiff.docking.ranking.views import (
    Fit,
    Host,
    by_nearness,
    framework_views,
    graph_views,
    molecule_distances,
    molecule_views,
)

_RIVALS = 3
_RIVAL_PAPERS = 8  # a framework that hardly anyone has made is no threat to a synthesis
_NO_OXIDES = ("RWY",)  # made only of sulfides and selenides
_ANALOGUE_FALL_OFF = 2.0


class Screen:
    """Molecules, by key, with all that does not depend on the target."""

    def __init__(
        self, ranker: OsdaRanker, keys: Sequence[str], workers: int | None, progress: bool
    ) -> None:
        self.ranker, self.keys = ranker, list(keys)
        self._options: dict[str, Any] = {"workers": workers, "progress": progress}

    @cached_property
    def candidates(self) -> Candidates:
        in_panel = Fit.of(binding_energies(self.ranker.known.panel, self.keys, **self._options))
        return self.ranker.known.candidates(self.keys, molecule_views(self.keys, in_panel))

    @cached_property
    def in_rivals(self) -> Fit:
        """[published framework, molecule]. A new molecule is docked in the panel alone."""
        codes, panel = self.ranker.record.frameworks, self.ranker.known.panel
        fit = Fit(*np.zeros((2, len(codes), len(self.keys))))
        shared = [place for place, code in enumerate(panel) if code in codes]
        rows = [codes.index(panel[place]) for place in shared]
        fit.per_si[rows] = self.candidates.views["rivals_si"].T[shared]
        fit.per_osda[rows] = self.candidates.views["rivals_osda"].T[shared]
        (tabled,) = np.nonzero(np.isin(self.keys, list(library_keys())))
        if len(tabled):
            everywhere = Fit.of(binding_energies(codes, [self.keys[place] for place in tabled]))
            fit.per_si[:, tabled], fit.per_osda[:, tabled] = everywhere.per_si, everywhere.per_osda
        return fit

    def in_framework(self, framework: Framework, classes: Classes) -> "Screened":
        keys = list(dict.fromkeys([*self.keys, *self.ranker.known.probes]))
        energies = binding_energies([framework], keys, **self._options)
        place = {key: column for column, key in enumerate(keys)}
        columns, probes = (
            [place[key] for key in some] for some in (self.keys, self.ranker.known.probes)
        )
        fit = Fit.of(energies)
        host = Host(framework.code, framework_views([framework], fit[:, probes]))
        likely = _likely_classes(self.ranker, framework) if classes is None else classes
        scores = self.ranker.scores(host, likely, self.candidates, fit[0, columns])
        return Screened(self, framework, classes, scores, energies, columns)


def _likely_classes(ranker: OsdaRanker, framework: Framework) -> Classes:
    """Al and P cannot alternate round an odd ring, so a new framework with one is a silicate."""
    has_odd_ring = any(size % 2 for size in framework.descriptors["ring_sizes"])
    if has_odd_ring and framework.code not in ranker.record.frameworks:
        return frozenset(name for name in CLASSES if not name.startswith(PHOSPHATES))
    return None


@dataclass(frozen=True, eq=False)
class Screened:
    screen: Screen
    framework: Framework
    classes: Classes
    scores: np.ndarray
    energies: Energies
    columns: list[int]  # each molecule's in `energies`

    @cached_property
    def fits(self) -> np.ndarray:
        return self.energies.fits[0, self.columns]

    @cached_property
    def _threats(self) -> np.ndarray:
        record = self.screen.ranker.record
        common = record.papers(self.classes).sum(axis=1) >= _RIVAL_PAPERS
        return common & ~np.isin(record.frameworks, [str(self.framework.code), *_NO_OXIDES])

    def findings(self, place: int) -> dict[str, Any]:
        """The fields of `RankedOsda` that come from the score and the docking."""
        energies, cell, fits = self.energies, (0, self.columns[place]), bool(self.fits[place])
        per_osda, per_si = float(energies.kj_mol_osda[cell]), float(energies.kj_mol_si[cell])
        rivals, codes = self.screen.in_rivals[:, place], self.screen.ranker.record.frameworks
        better = (rivals.per_si < np.fmin(per_si, 0)) & (rivals.per_osda < np.fmin(per_osda, 0))
        best_first = [row for row in rivals.per_si.argsort() if better[row] and self._threats[row]]
        return {
            "score": float(self.scores[place]),
            "fits": fits,
            "reason": "" if fits else brief_reason(self.framework, energies.single_kj_mol[cell]),
            "binding_kj_mol_osda": per_osda,
            "binding_kj_mol_si": per_si,
            "loading": int(energies.loading[cell]),
            "t_atoms": int(energies.t_atoms[cell]),
            "rivals": tuple(codes[row] for row in best_first[:_RIVALS]),
        }

    def first_choices(self) -> np.ndarray:
        """The places of the few molecules to run first."""
        screen, (places,) = self.screen, np.nonzero(self.fits)
        record, keys = screen.ranker.record, [screen.keys[place] for place in places]
        made = [bool(record.reports(key, self.framework.code, self.classes)) for key in keys]
        papers = screen.candidates.of_itself(record.papers().sum(axis=0))[places]
        per_si = self.energies.kj_mol_si[0, self.columns][places]
        return places[first_choices(keys, self.scores[places], per_si, papers, np.array(made))]

    def scores_by_analogy(self, keys: Sequence[str]) -> np.ndarray:
        """A guess that needs no docking: the mean place of the most similar screened molecules."""
        screened = self.screen.candidates.views
        nearness = by_nearness(molecule_distances(graph_views(keys), screened), _ANALOGUE_FALL_OFF)
        return nearness @ self.scores.argsort().argsort()
