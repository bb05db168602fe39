"""The track record: how often each OSDA, and molecules like it, gave each framework."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from zeodiff.chemistry.osda_descriptors import graph_blocks
from zeodiff.chemistry.oxides import is_phosphate
from zeodiff.products.features import molecule_features

# An OSDA's record carries over poorly between these. The last is for reports that do not say.
CHEMISTRIES = ("phosphate", "germanosilicate", "aluminosilicate", "other silicate", "unknown")
_RELATED = ([0], [1, 2, 3], [1, 2, 3], [1, 2, 3])


def chemistry_of(gels: pd.DataFrame) -> np.ndarray:
    """Each gel's place in CHEMISTRIES."""
    # A trace, such as a silica's own aluminium, does not change the chemistry.
    return np.select([is_phosphate(gels), gels["Ge"] > 0.005, gels["Al"] > 0.002], [0, 1, 2], 3)


def fingerprints_of(keys: list[str]) -> np.ndarray:
    return graph_blocks(keys)["osda_fingerprint"].clip(0, 255).astype(np.uint8)


def _log_share(votes: np.ndarray, doubt: float) -> np.ndarray:
    """Each framework's share of the votes, held down while there are fewer than `doubt`."""
    return np.log1p(30 * votes / (votes.sum() + doubt))


@dataclass(frozen=True)
class Record:
    """Tallies of papers. Entry i says that `osda[i]` gave `framework[i]` in `chemistry[i]`.

    `osda` is a place in `keys`, and `framework` one among the model's codes. `votes` is about a
    number of papers. `fingerprints` and `graphs` describe the molecules of `keys`.
    """

    keys: list[str]
    fingerprints: np.ndarray
    graphs: np.ndarray
    graph_scale: np.ndarray
    chemistry: np.ndarray
    osda: np.ndarray
    framework: np.ndarray
    votes: np.ndarray

    @cached_property
    def _places(self) -> dict[str, int]:
        return {key: place for place, key in enumerate(self.keys)}

    @cached_property
    def _damping(self) -> np.ndarray:
        """So that a much-studied molecule does not speak for all that resemble it."""
        return 1 / np.sqrt(np.bincount(self.osda, self.votes, len(self.keys)).clip(1))

    def likeness(self, key: str) -> np.ndarray:
        """To each other molecule, 0 to 1 (2 × keys): by substructures, and by size and shape."""
        ours = fingerprints_of([key])
        shared = np.minimum(ours, self.fingerprints).sum(axis=1)
        tanimoto = shared / np.maximum(ours, self.fingerprints).sum(axis=1).clip(1)
        gaps = (molecule_features(pd.Series([key])) - self.graphs) / self.graph_scale
        likeness = np.array([tanimoto**4, np.exp(-np.square(gaps).sum(axis=1) / 4)])
        is_other = [bool(key and other) and other != key for other in self.keys]
        return likeness * is_other

    def evidence(
        self,
        osda: str,
        osda2: str,
        chemistry: int,
        n_frameworks: int,
        likeness: np.ndarray,
        counted: np.ndarray | float = 1.0,
    ) -> tuple[np.ndarray, np.ndarray]:
        """What speaks for each framework (kinds × frameworks), and how much is known.

        `counted` weighs the entries. Fitting uses it to hide a gel's own paper from it.
        """
        cells = self.chemistry.astype(int) * n_frameworks + self.framework

        def tally(weights: np.ndarray) -> np.ndarray:
            size = len(CHEMISTRIES) * n_frameworks
            votes = np.bincount(cells, self.votes * counted * weights, size)
            return votes.reshape(-1, n_frameworks)

        own = tally(self.osda == self._places.get(osda, -1))
        second = tally(self.osda == (self._places.get(osda2, -1) if osda2 else -1))
        alike = [tally((row * self._damping)[self.osda]) for row in likeness]
        anyone, related = tally(self._damping[self.osda]), _RELATED[chemistry]
        features = [
            *(_log_share(v, 1) for v in (own[chemistry], own[related].sum(0), own.sum(0))),
            _log_share(second.sum(0), 1),
            own.sum(0).clip(max=1),
            *(_log_share(v, 0.03) for a in alike for v in (a[chemistry], a[related].sum(0))),
            *(np.log(v + 0.2) / 2 for v in (anyone[chemistry], anyone.sum(0))),
        ]
        depths = np.log1p([own.sum(), own[chemistry].sum(), 5 * alike[0].sum()])
        return np.array(features, np.float32), depths
