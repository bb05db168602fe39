"""How well an OSDA fills each framework, from its docking energies."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from zeodiff.chemistry.framework import Framework
from zeodiff.docking.energies import Energies, binding_energies, library_keys

N_BINDING_FEATURES = 5
_BEST_HOSTS, _NEIGHBOURS = 5, 8


def _strengths(energies: Energies) -> np.ndarray:
    """How strongly they bind, per molecule and per Si (2 × frameworks × molecules). A misfit: 0."""
    return np.nan_to_num(-np.array([energies.kj_mol_osda, energies.kj_mol_si])).clip(0)


def _features(strengths: np.ndarray, best: np.ndarray) -> np.ndarray:
    """What counts is not the energy, but how near it comes to that in the molecule's best hosts."""
    shares = (strengths / best.clip(1e-3)).clip(max=1.1)
    return np.concatenate([shares, shares**4, np.tanh(5 * shares[:1])])


@dataclass(frozen=True)
class Hosts:
    """The frameworks that compete: the known `codes`, and then the `new` ones.

    A molecule outside the shipped table is slow to dock in every known framework, so it borrows
    the energies there of the molecules most like it. If `dock` is True it is docked instead. If
    it is False, every molecule that the model was not fitted on borrows, which shows the cost of
    that. A new framework is always docked.
    """

    codes: Sequence[str]
    uses_docking: bool
    new: Sequence[Framework] = ()
    dock: bool | None = None

    def __len__(self) -> int:
        return len(self.codes) + len(self.new)

    def binding(self, key: str, others: Sequence[str], likeness: np.ndarray) -> np.ndarray:
        """N_BINDING_FEATURES × frameworks. `likeness` is that of the molecule to the `others`."""
        if not self.uses_docking:
            return np.zeros((0, len(self)))
        if not key:
            return np.zeros((N_BINDING_FEATURES, len(self)))
        keys, weights, library = [key], np.ones(1), set(library_keys())
        is_docked = key in library and (self.dock is None or key in others)
        if not (is_docked or self.dock):
            nearest = [i for i in np.argsort(-likeness) if others[i] in library][:_NEIGHBOURS]
            keys, weights = [others[i] for i in nearest], likeness[nearest] + 1e-12
        known = _strengths(binding_energies(self.codes, keys, progress=True))
        best, weights = (
            np.sort(known, axis=1)[:, -_BEST_HOSTS:].mean(axis=1),
            weights / weights.sum(),
        )
        found = _features(known, best[:, None]) @ weights
        if not self.new:
            return found
        docked = _strengths(binding_energies(self.new, [key], progress=True))[..., 0]
        return np.hstack([found, _features(docked, (best @ weights)[:, None])])
