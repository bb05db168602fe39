"""The powder pattern of a framework, for copper Kα radiation."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from zeodiff.chemistry.framework import Framework, load_framework

if TYPE_CHECKING:
    from ase import Atoms

WAVELENGTH_A = 1.5406
TWO_THETA_RANGE = (3.0, 40.0)
PEAK_WIDTH_DEG = 0.15  # at half height
GRID_DEG = np.arange(TWO_THETA_RANGE[0], TWO_THETA_RANGE[1] + 0.01, 0.02)

# Mean T–O bonds as diffraction sees them. An element that is not here is taken as Si.
SILICA_BOND_A = 1.601
_BONDS_A = {"Al": 1.72, "P": 1.51, "Ge": 1.73, "B": 1.47, "Ga": 1.82, "Ti": 1.80, "Be": 1.63}
_BONDS_A |= {"Zn": 1.94, "Co": 1.93, "Mg": 1.92, "Mn": 2.02, "Fe": 1.86, "Sn": 1.91}
_U_A2 = {14: 0.015, 8: 0.03}  # thermal motion
# Whatever fills the pores cancels the framework's contrast at low angles (Babinet's principle):
# its share of the framework's electron density, and the B in Å² by which that fades.
_FILLING, _FILLING_B_A2 = 0.65, 150.0
_SMALLEST_SPACING_A = 2.1  # beyond the range, as a larger cell moves peaks into it
_FAINTEST = 0.1


@dataclass(frozen=True, eq=False)
class Pattern:
    """Lattice spacings in Å, and their intensities on any scale."""

    spacings_a: np.ndarray
    intensities: np.ndarray

    def stretched(self, factor: float) -> "Pattern":
        return Pattern(self.spacings_a * factor, self.intensities)

    @cached_property
    def profile(self) -> np.ndarray:
        """Gaussian peaks on `GRID_DEG`, the tallest at 100."""
        angles = two_theta(self.spacings_a)
        step = GRID_DEG[1] - GRID_DEG[0]
        edges = np.append(GRID_DEG, GRID_DEG[-1] + step) - step / 2
        sticks = np.histogram(angles, edges, weights=self.intensities)[0]
        shape = 0.5 ** (2 * step * np.arange(-15, 16) / PEAK_WIDTH_DEG) ** 2
        heights = np.convolve(sticks, shape, "same")
        return 100 * heights / max(heights.max(), 1e-300)

    def peaks(self, least_height: float = 5) -> list[tuple[float, float]]:
        """The 2θ and height of each maximum of the profile, tallest first."""
        y = self.profile
        tops = 1 + np.flatnonzero((y[1:-1] > y[:-2]) & (y[1:-1] >= np.maximum(y[2:], least_height)))
        return [(round(float(GRID_DEG[i]), 2), float(y[i])) for i in tops[np.argsort(-y[tops])]]


def two_theta(spacings_a: np.ndarray) -> np.ndarray:
    return 2 * np.degrees(np.arcsin(WAVELENGTH_A / (2 * spacings_a)))


def simulate(atoms: "Atoms", has_full_pores: bool = False) -> Pattern:
    """From structure factors, with the Lorentz and polarisation factor of a flat sample."""
    import gemmi

    crystal = gemmi.SmallStructure()
    crystal.cell = gemmi.UnitCell(*atoms.cell.cellpar())
    for number, position in zip(atoms.numbers, atoms.get_scaled_positions(), strict=True):
        site = gemmi.SmallStructure.Site()
        site.element, site.fract = gemmi.Element(int(number)), gemmi.Fractional(*position)
        site.occ, site.u_iso = 1, _U_A2.get(number, _U_A2[14])
        crystal.add_site(site)
    indices = gemmi.make_miller_array(crystal.cell, gemmi.SpaceGroup("P 1"), _SMALLEST_SPACING_A)
    calculator = gemmi.StructureFactorCalculatorX(crystal.cell)
    factors = np.abs(
        [calculator.calculate_sf_from_small_structure(crystal, h) for h in indices.tolist()]
    )
    spacings_a = crystal.cell.calculate_d_array(indices).astype(float)
    if has_full_pores:
        factors *= 1 - _FILLING * np.exp(-_FILLING_B_A2 / (4 * spacings_a**2))
    theta = np.radians(two_theta(spacings_a)) / 2
    intensities = factors**2 * (1 + np.cos(2 * theta) ** 2) / (np.sin(theta) ** 2 * np.cos(theta))
    intensities *= 100 / intensities.max()
    is_seen = intensities > _FAINTEST / 100
    return Pattern(spacings_a[is_seen], intensities[is_seen])


def mean_bond_a(t_atoms: Mapping[str, float]) -> float:
    """Of a framework with these amounts of T atoms."""
    lengths = [_BONDS_A.get(element, SILICA_BOND_A) for element in t_atoms]
    return float(np.average(lengths, weights=list(t_atoms.values())))


def as_made_pattern(framework: Framework | str, bond_a: float = SILICA_BOND_A) -> Pattern:
    """With full pores, and with the cell stretched evenly to a mean T–O bond of `bond_a`."""
    if isinstance(framework, Framework) and framework.is_shipped:
        framework = framework.name
    return _per_bond_length(framework).stretched(bond_a)


@lru_cache(maxsize=512)
def _per_bond_length(framework: Framework | str) -> Pattern:
    atoms, bond_a = load_framework(framework).atoms, SILICA_BOND_A
    if isinstance(framework, Framework):
        from zeodiff.chemistry.structure.bare import t_o_bonds

        bond_a = np.linalg.norm(t_o_bonds(atoms).vectors, axis=1).mean()
    return simulate(atoms, has_full_pores=True).stretched(1 / bond_a)
