"""The sum of all terms: energy and gradient."""

import math
from typing import NamedTuple

import numpy as np

from zeodiff.screening.slc import bonded, ewald
from zeodiff.screening.slc import parameters as slc
from zeodiff.screening.slc.neighbours import find_neighbours
from zeodiff.screening.slc.pairs import COULOMB_ONLY, add_pair_gradient, pair_term
from zeodiff.screening.slc.sectors import Sectors
from zeodiff.screening.slc.silica import Silica
from zeodiff.screening.slc.symmetry import Symmetry

# Dispersion needs every pair within 12 Å anyway, so the Ewald sum converges by then too.
EXACT = ewald.Splitting(slc.CUTOFF_A, 3.8)
BEND = (slc.BEND_EV_RAD2, slc.BEND_ANGLE_RAD)


def quick_splitting(silica: Silica) -> ewald.Splitting:
    """Shorter sums, for taking steps. Real space costs n r³ and reciprocal space n²/r³."""
    cutoff_a = min(max(8.5 * (silica.t_atoms / 36) ** (1 / 6), 8.0), slc.CUTOFF_A)
    return ewald.Splitting(cutoff_a, 3.0)


class Evaluation(NamedTuple):
    energy_ev: float
    gradient_ev_a: np.ndarray
    virial_ev: np.ndarray  # dE/dstrain, in Voigt order


class Potential:
    """The potential near one structure.

    The pairs and wave vectors inside the cutoffs are fixed here, so the energy is smooth however
    the particles move. Make a new one once they have moved far.

    Given `sectors`, one pair or wave stands for all its images. The energy is then right while the
    structure keeps that symmetry, and the derivatives are right once they are averaged over it.
    """

    def __init__(
        self, silica: Silica, splitting: ewald.Splitting = EXACT, sectors: Sectors | None = None
    ) -> None:
        self.silica, self.splitting = silica, splitting
        self.sectors = sectors = sectors or Sectors(Symmetry.none(len(silica.positions)))
        alpha, cutoff_a = splitting.alpha_per_a, splitting.cutoff_a
        n, cell = silica.t_atoms, silica.cell
        self.charges = charges = np.repeat(
            [slc.SILICON_CHARGE, slc.SHELL_CHARGE, slc.CORE_CHARGE], [n, 2 * n, 2 * n]
        )
        self._self_energy_ev = -slc.COULOMB_EV_A * alpha / math.sqrt(math.pi) * (charges @ charges)
        self.waves = ewald.wave_indices(cell, splitting, sectors.rotations)
        self._ewald = (charges, self.waves, alpha, slc.COULOMB_EV_A)
        own_pair = slc.COULOMB_EV_A * slc.CORE_CHARGE * slc.SHELL_CHARGE
        self.spring = (slc.SPRING_EV_A2, own_pair, alpha)

        def term(first: int, second: int, form: slc.Buckingham = COULOMB_ONLY) -> list[float]:
            strength = slc.COULOMB_EV_A * charges[first] * charges[second]
            return pair_term(first, second, strength, alpha, form)

        # A core shares its shell's neighbours, so no cutoff splits an oxygen.
        silicon, shell, core = 0, n, 3 * n
        silicons, shells = silica.positions[:n], silica.positions[silica.shells]
        silicon_orbits, shell_orbits = sectors.orbit[:n], sectors.orbit[silica.shells]
        lists = [
            find_neighbours(silicons, None, cell, cutoff_a, silicon_orbits),
            find_neighbours(silicons, shells, cell, cutoff_a, silicon_orbits),
            find_neighbours(shells, None, cell, cutoff_a, shell_orbits),
        ]
        between_oxygens = [term(shell, core), term(core, shell), term(core, core)]
        terms = [
            [term(silicon, silicon)],
            [term(silicon, shell, slc.SILICON_OXYGEN), term(silicon, core)],
            [term(shell, shell, slc.OXYGEN_OXYGEN), *between_oxygens],
        ]
        self.pairs = list(zip(lists, map(np.array, terms), strict=True))

    def evaluate(self, positions: np.ndarray, cell: np.ndarray) -> Evaluation:
        silica = self.silica
        gradient, virial = np.zeros(positions.shape), np.zeros(6)
        energy = self._self_energy_ev
        for neighbours, terms in self.pairs:
            energy += add_pair_gradient(positions, cell, neighbours, terms, gradient, virial)
        energy += ewald.add_reciprocal_gradient(positions, cell, *self._ewald, gradient, virial)
        translations = (silica.bond_shifts.reshape(-1, 3) @ cell).reshape(-1, 4, 3)
        energy += bonded.add_bend_gradient(
            positions, silica.bonded, translations, *BEND, gradient, virial
        )
        energy += bonded.add_spring_gradient(
            positions, 2 * silica.t_atoms, self.spring, gradient, virial
        )
        return Evaluation(float(energy), gradient, virial)

    def cutoff_energy_ev(self) -> float:
        """What the pairs would be worth at the cutoff: less this, the energy has no steps."""
        cutoff_a, depth = self.splitting
        screened = math.erfc(depth) / cutoff_a
        return sum(
            neighbours.weights.sum()
            * (coulomb_ev_a * screened - slc.Buckingham(*form).c_ev_a6 / cutoff_a**6)
            for neighbours, terms in self.pairs
            for _, _, coulomb_ev_a, _, *form in terms
        )
