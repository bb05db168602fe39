"""Every set of features that the study compares, for one framework and for many."""

import hashlib
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from ase import Atoms

from zeodiff.chemistry.geometries import geometry_key
from zeodiff.chemistry.structure.periodic import pairs_within
from zeodiff.screening.radial_basis import SPECIES, RadialBasis
from zeodiff.screening.slc.parameters import BOND_CUTOFF_A
from zeodiff.screening.soap import PAIRS, spectra
from zeodiff.storage.cache import Cache

SPECTRA = {"power": tuple(PAIRS), "radial": tuple(SPECIES)}
DISTANCES = "local interatomic distances"
ENERGY_VOLUME = "energy and volume"


def block_name(cutoff_a: float, spectrum: str, part: str) -> str:
    return f"{cutoff_a:.1f} {spectrum} {part}"


def knock_outs(spectrum: str) -> list[tuple[str, ...]]:
    """Every choice of a spectrum's correlations, ending with all of them."""
    parts = SPECTRA[spectrum]
    return [chosen for size in range(len(parts)) for chosen in combinations(parts, size + 1)]


def describe(bases: Sequence[RadialBasis], atoms: Atoms) -> dict[str, Any]:
    """Blocks of features by name."""
    cache = Cache("soap", version=2)
    digest = hashlib.sha256(geometry_key(atoms).encode())
    for basis in bases:
        digest.update(f"{basis.settings}".encode() + basis.contraction.tobytes())
    if (saved := cache.get(digest.hexdigest())) is not None:
        return {name: np.array(block) for name, block in saved.items()}
    blocks = {DISTANCES: local_distances(atoms)}
    for basis in bases:
        for spectrum, parts in zip(("radial", "power"), spectra(atoms, basis), strict=True):
            for part, block in parts.items():
                blocks[block_name(basis.settings.cutoff_a, spectrum, part)] = block
    cache.put(digest.hexdigest(), {name: block.tolist() for name, block in blocks.items()})
    return blocks


def soap_features(
    blocks: Mapping[str, np.ndarray],
    cutoff_a: float,
    spectrum: str = "power",
    parts: Sequence[str] | None = None,
) -> np.ndarray:
    names = [block_name(cutoff_a, spectrum, part) for part in parts or SPECTRA[spectrum]]
    return np.concatenate([blocks[name] for name in names], axis=-1)


def local_distances(framework: Atoms) -> np.ndarray:
    """Mean, standard deviation and range of the T-O, O-T-O and T-O-T distances, in Å."""
    pairs = pairs_within(framework.positions, framework.cell.array, BOND_CUTOFF_A)
    bonds = pairs[framework.numbers[pairs.first] > framework.numbers[pairs.second]]
    around_t = bonds.vectors[np.argsort(bonds.first, kind="stable")].reshape(-1, 4, 3)
    around_o = bonds.vectors[np.argsort(bonds.second, kind="stable")].reshape(-1, 2, 3)
    first, second = np.triu_indices(4, 1)
    spans = bonds.vectors, around_t[:, first] - around_t[:, second], around_o[:, 0] - around_o[:, 1]
    lengths = [np.linalg.norm(vectors, axis=-1) for vectors in spans]
    return np.array([measure(d) for d in lengths for measure in (np.mean, np.std, np.ptp)])
