"""Si-centred SOAP spectra, averaged over a framework's Si atoms."""

from collections.abc import Iterable

import numpy as np
from ase import Atoms

from zeodiff.chemistry.structure.cell import ReducedCell
from zeodiff.screening.density import expand_density
from zeodiff.screening.radial_basis import SPECIES, RadialBasis, SoapSettings

PAIRS = {"OO": (0, 0), "OSi": (0, 1), "SiSi": (1, 1)}


def fit_basis(settings: SoapSettings, frameworks: Iterable[Atoms]) -> RadialBasis:
    """The radial functions that keep most of these frameworks' neighbour density."""
    primitive = RadialBasis.primitive(settings)
    moments = [np.einsum("lsnsk->slnk", _moments(atoms, primitive)[1]) for atoms in frameworks]
    return RadialBasis.from_moments(settings, np.mean(moments, axis=0))


def spectra(
    framework: Atoms | ReducedCell, basis: RadialBasis
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """The radial spectrum by neighbour species, and the power spectrum by pair of them.

    A `ReducedCell` gives the same, from one Si of each kind.
    """
    means, correlations = _moments(framework, basis)
    channels, _, size = correlations.shape[:3]
    correlations /= np.sqrt(2 * np.arange(channels) + 1).reshape(-1, 1, 1, 1, 1)
    row, column = np.triu_indices(size)
    power = {}
    for name, (first, second) in PAIRS.items():
        block = correlations[:, first, :, second]
        # An entry that stands for two equal ones counts twice in distances.
        if first == second:
            power[name] = (block[:, row, column] * np.where(row == column, 1, np.sqrt(2))).ravel()
        else:
            power[name] = np.sqrt(2) * block.ravel()
    return dict(zip(SPECIES, means, strict=True)), power


def power_spectrum(framework: Atoms | ReducedCell, basis: RadialBasis) -> np.ndarray:
    return np.concatenate(list(spectra(framework, basis)[1].values()))


def power_spectrum_size(settings: SoapSettings) -> int:
    functions = len(SPECIES) * settings.n_radial
    return settings.n_angular * functions * (functions + 1) // 2


def _moments(framework: Atoms | ReducedCell, basis: RadialBasis) -> tuple[np.ndarray, np.ndarray]:
    """Means over the centres: of the spherical coefficients, and of products summed over m.

    They are [species, function] and [channel, species, function, species, function].
    """
    if isinstance(framework, Atoms):
        framework = ReducedCell(framework, np.arange(len(framework)))
    coefficients, shares = expand_density(framework, basis)
    species, _, _, size = coefficients.shape
    weighted = (coefficients * np.sqrt(shares)[:, None, None]).transpose(2, 1, 0, 3)
    channels = [
        weighted[order**2 : (order + 1) ** 2].reshape(-1, species * size)
        for order in range(basis.settings.n_angular)
    ]
    correlations = np.array([channel.T @ channel for channel in channels])
    return shares @ coefficients[:, :, 0], correlations.reshape(-1, species, size, species, size)
