"""Blocks of descriptors for OSDAs: the DiffSyn paper's fourteen, 2D counts and a fingerprint."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import Descriptors, rdFingerprintGenerator, rdFreeSASA
from rdkit.Chem import rdMolDescriptors as rd

from zeodiff.chemistry import osda_conformers
from zeodiff.storage.cache import Cache

FINGERPRINT_SIZE = 256
_PARALLEL_FROM = 24

_COUNTED = {
    name: Chem.MolFromSmarts(smarts)
    for name, smarts in {
        "carbons": "[#6]",
        "nitrogens": "[#7]",
        "oxygens": "[#8]",
        "phosphorus_atoms": "[#15]",
        "nh_groups": "[#7;!H0]",
        "hydroxyls": "[OX2H]",
        "tertiary_amines": "[NX3;H0;+0;!$(N-C=O)]",
        "quaternary_centres": "[N,P;X4;+]",
        "methyls_on_cations": "[CH3][#7,#15;+]",
        "aromatic_atoms": "a",
        "ring_atoms": "[R]",
        "branch_atoms": "[D3,D4]",
    }.items()
}

# The paper calls the larger axis "axis 1", but its released table has the smaller one first.
OSDA_COLUMNS: dict[str, tuple[str, ...]] = {
    "osda": (
        "asphericity", "short_axis_a", "long_axis_a", "charge", "sasa_a2", "mass_g_mol", "npr1",
        "npr2", "rotatable_bonds", "pmi1_amu_a2", "pmi2_amu_a2", "pmi3_amu_a2", "sphericity",
        "volume_a3",
    ),
    "osda_graph": (
        "has_osda", "molecules", "heavy_atoms", "charge", "charge_per_heavy_atom",
        "carbons_per_n_or_p", "rings", "largest_ring", "rotatable_bonds", "diameter_bonds", "logp",
        "kappa2", *_COUNTED,
    ),
    "osda_fingerprint": tuple(f"morgan_{bit}" for bit in range(FINGERPRINT_SIZE)),
}  # fmt: skip


def osda_blocks(keys: Sequence[str]) -> dict[str, np.ndarray]:
    """One finite row for each `osda_key`, in each block of OSDA_COLUMNS. No OSDA is all zeros."""
    return {"osda": _block("osda", keys, _cached_shapes), **graph_blocks(keys)}


def graph_blocks(keys: Sequence[str]) -> dict[str, np.ndarray]:
    """The blocks that need no conformers, and so take about a millisecond for a new molecule."""
    return {
        "osda_graph": _block("osda_graph", keys, partial(map, _graph)),
        "osda_fingerprint": _block("osda_fingerprint", keys, partial(map, _fingerprint)),
    }


def _block(name: str, keys: Sequence[str], rows_of: Callable[[list[str]], Iterable]) -> np.ndarray:
    distinct = sorted(set(keys) - {""})
    place = {key: number for number, key in enumerate(["", *distinct])}
    rows = np.array([np.zeros(len(OSDA_COLUMNS[name])), *rows_of(distinct)], dtype=float)
    return rows[[place[key] for key in keys]]


def _cached_shapes(keys: list[str]) -> list[list[float]]:
    cache = Cache("osda", version=1)
    found = {key: cache.get(rdBase.rdkitVersion + key) for key in keys}
    missing = [key for key, row in found.items() if row is None]
    if len(missing) >= _PARALLEL_FROM:
        from joblib import Parallel, delayed

        computed = Parallel(-1, return_as="generator")(map(delayed(_shape), missing))
    else:
        computed = map(_shape, missing)
    for key, row in zip(missing, computed, strict=True):
        cache.put(rdBase.rdkitVersion + key, row)
        found[key] = row
    return list(found.values())


def _shape(key: str) -> list[float]:
    """The paper's fourteen descriptors, as means over the conformers."""
    with rdBase.BlockLogs():
        mol = osda_conformers.conformers(key)
    radii = [Chem.GetPeriodicTable().GetRvdw(atom.GetAtomicNum()) for atom in mol.GetAtoms()]
    rotatable_bonds = rd.CalcNumRotatableBonds(Chem.RemoveHs(mol))
    rows = []
    for conformer in mol.GetConformers():
        number = conformer.GetId()
        centred = conformer.GetPositions() - conformer.GetPositions().mean(0)
        principal_axes = np.linalg.eigh(centred.T @ centred).eigenvectors[:, 1:]
        rows.append([
            rd.CalcAsphericity(mol, number),
            *sorted(np.ptp(centred @ principal_axes, axis=0)),
            Chem.GetFormalCharge(mol),
            rdFreeSASA.CalcSASA(mol, radii, confIdx=number),
            Descriptors.MolWt(mol),
            rd.CalcNPR1(mol, number),
            rd.CalcNPR2(mol, number),
            rotatable_bonds,
            rd.CalcPMI1(mol, number),
            rd.CalcPMI2(mol, number),
            rd.CalcPMI3(mol, number),
            rd.CalcSpherocityIndex(mol, number),
            # Within 0.5% of the paper's 0.2 Å grid, in a hundredth of the time.
            rd.DoubleCubicLatticeVolume(mol, confId=number).GetVDWVolume(),
        ])  # fmt: skip
    return [float(value) for value in np.mean(rows, axis=0)]


@lru_cache(maxsize=4096)
def _graph(key: str) -> list[float]:
    mol = Chem.MolFromSmiles(key)
    counts = {
        name: len(mol.GetSubstructMatches(pattern, maxMatches=10_000))
        for name, pattern in _COUNTED.items()
    }
    heavy_atoms, charge = mol.GetNumHeavyAtoms(), Chem.GetFormalCharge(mol)
    distances = Chem.GetDistanceMatrix(mol)
    return [
        1,
        len(Chem.GetMolFrags(mol)),
        heavy_atoms,
        charge,
        charge / heavy_atoms,
        counts["carbons"] / max(counts["nitrogens"] + counts["phosphorus_atoms"], 1),
        rd.CalcNumRings(mol),
        max(map(len, mol.GetRingInfo().AtomRings()), default=0),
        rd.CalcNumRotatableBonds(mol),
        distances[distances < heavy_atoms].max(),  # Separate molecules are 1e8 bonds apart.
        rd.CalcCrippenDescriptors(mol)[0],
        np.clip(rd.CalcKappa2(mol), 0, 30),  # It diverges for the smallest molecules.
        *counts.values(),
    ]


@lru_cache(maxsize=4096)
def _fingerprint(key: str) -> np.ndarray:
    morgan = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=FINGERPRINT_SIZE)
    return np.asarray(morgan.GetCountFingerprintAsNumPy(Chem.MolFromSmiles(key)))
