"""Why a molecule does not fit a framework, in words."""

import numpy as np
from rdkit import Chem, rdBase

from zeodiff.chemistry.framework import Framework
from zeodiff.chemistry.osda_conformers import conformers

_NARROWEST_CHANNEL_A = 3.5  # no chain of carbon atoms threads a narrower window


def why_misfit(framework: Framework, osda_key: str) -> str:
    """A sentence that sets the molecule's size against the framework's pores.

    Examples
    --------
    >>> from zeodiff.chemistry.framework import load_framework
    >>> "6.3 Å across" in why_misfit(load_framework("SOD"), "CCC[N+](CCC)(CCC)CCC")
    True
    """
    size = " × ".join(f"{length:.0f}" for length in _size_a(osda_key))
    cavity_a = framework.descriptors["largest_included_sphere"]
    window_a = framework.descriptors["largest_free_sphere"]
    windows = (
        f"its windows ({window_a:.1f} Å) are too narrow for the molecule to reach into the next"
        if window_a < _NARROWEST_CHANNEL_A
        else f"its widest channel is {window_a:.1f} Å at the narrowest point"
    )
    return (
        f"The molecule measures about {size} Å, and presses on the walls of {framework.name} in "
        f"every pose that was found. The largest cavity is {cavity_a:.1f} Å across, and {windows}."
    )


def _size_a(osda_key: str) -> np.ndarray:
    """The most compact conformer's extent along its principal axes, with van der Waals radii."""
    with rdBase.BlockLogs():
        mol, elements = conformers(osda_key), Chem.GetPeriodicTable()
    radii = np.array([[elements.GetRvdw(atom.GetAtomicNum())] for atom in mol.GetAtoms()])
    sizes = []
    for conformer in mol.GetConformers():
        centred = conformer.GetPositions() - conformer.GetPositions().mean(axis=0)
        along = centred @ np.linalg.eigh(centred.T @ centred)[1]
        sizes.append(np.sort((along + radii).max(axis=0) - (along - radii).min(axis=0))[::-1])
    return min(sizes, key=lambda size: size[0])
