"""The careful pass: one molecule in one framework, with its pose."""

from functools import lru_cache

import numpy as np
from ase import Atoms
from threadpoolctl import ThreadpoolController

from zeodiff.chemistry.framework import Framework
from zeodiff.chemistry.geometries import geometry_key
from zeodiff.chemistry.names import resolve_osda
from zeodiff.chemistry.target import TargetLike, find_target
from zeodiff.docking.binding import Binding, bind
from zeodiff.docking.effort import CAREFUL
from zeodiff.docking.guest import Guest, load_guest
from zeodiff.docking.host import Host
from zeodiff.docking.host_geometry import host_atoms
from zeodiff.docking.kernel.arrays import to_positions
from zeodiff.docking.misfit import why_misfit
from zeodiff.docking.result import Docking
from zeodiff.docking.skeleton import guest_smiles
from zeodiff.docking.standard_cell import standard_cell

_last_host: dict[tuple[str, bool], Host] = {}
_thread_pools = ThreadpoolController()
_guest = lru_cache(maxsize=256)(load_guest)


def dock(target: TargetLike, osda: str, seed: int = 0, keep_geometry: bool = False) -> Docking:
    """Find the best poses and loading of a molecule in a framework, and how well it binds.

    The host is neutral silica whatever the material, and the force field is DREIDING. The first
    call after installation compiles the kernel, which takes about half a minute.

    Parameters
    ----------
    target
        A framework code, a material's name, a structure file or an `ase.Atoms`.
    osda
        A name or a SMILES. Counter-ions are dropped. Stereochemistry counts where it is written.
    seed
        Of the search. The same seed gives the same result.
    keep_geometry
        Dock in a structure as it is. By default it is first relaxed as the known frameworks
        were, so that its energies can be compared with theirs.

    Returns
    -------
    Docking
        Binding energies in kJ/mol, the loading, whether it fits, and the `pose` as `ase.Atoms`.

    Examples
    --------
    >>> found = dock("CHA", "TMAda")
    >>> found.fits, found.t_atoms // found.loading
    (True, 12)
    """
    found, smiles = find_target(target), guest_smiles(osda)
    # The matrices are small, so further threads would only spin.
    with _thread_pools.limit(limits=1):
        host, guest = _host(found.framework, keep_geometry), _guest(smiles)
        binding = bind(host, guest, CAREFUL, seed % 2**64)
    per_osda, loading, t_atoms, single = binding.row()
    return Docking(
        framework=found.typed,
        osda=osda,
        smiles=smiles,
        binding_kj_mol_osda=round(per_osda, 1),
        binding_kj_mol_si=round(binding.packing.kj_mol / t_atoms, 2),
        loading=int(loading),
        t_atoms=int(t_atoms),
        single_kj_mol=round(single, 1) or single,  # a sign must not be rounded away
        reason="" if loading else why_misfit(found.framework, resolve_osda(osda)),
        pose=_pose(host, guest, binding),
    )


def _host(framework: Framework, keep_geometry: bool) -> Host:
    """Only the last one is kept, since a host's grids can take hundreds of megabytes."""
    key = geometry_key(framework.atoms), keep_geometry
    if (host := _last_host.get(key)) is None:
        host = Host(standard_cell(framework.atoms if keep_geometry else host_atoms(framework)))
        _last_host.clear()
        _last_host[key] = host
    return host


def _pose(host: Host, guest: Guest, binding: Binding) -> Atoms:
    pose = host.atoms.repeat(binding.packing.repeats)
    pose = pose[np.argsort(-pose.numbers, kind="stable")]
    for tag, positions in enumerate(to_positions(binding.packing.poses, guest.molecule.size), 1):
        cells_away = np.floor(pose.cell.scaled_positions(positions.mean(axis=0)))
        pose += Atoms(
            guest.numbers, positions - cells_away @ pose.cell, tags=[tag] * len(positions)
        )
    return pose
