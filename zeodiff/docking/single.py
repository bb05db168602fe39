"""The low poses of one guest alone in a host."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from zeodiff.docking.effort import Effort
from zeodiff.docking.guest import Guest
from zeodiff.docking.host import Host
from zeodiff.docking.kernel.arrays import NO_CONTACTS
from zeodiff.docking.kernel.search import screened_starts, settle_each

_SPINS = Rotation.from_quat(np.random.default_rng(0).normal(size=(4096, 4))).as_matrix()
_SPINS = _SPINS.astype(np.float32, "C")
_SOFT_STEPS, _ROUGH_KJ_MOL, _FINE_KJ_MOL = 40, 0.15, 0.005
# A guest's centre needs about this much room, unless the host has no more to offer.
_ROOMY_A, _NEARLY_WIDEST_A = 3.1, 0.5
_SAME_POSE_KJ_MOL = 0.2


class Poses(NamedTuple):
    """Best first, with binding energies that include the guest's strain."""

    poses: np.ndarray
    kj_mol: np.ndarray


def single_poses(host: Host, guest: Guest, effort: Effort) -> Poses:
    molecule, field = guest.molecule, host.field(guest.molecule)

    def settle(poses: np.ndarray, free_atoms: bool = False, hops: int = 0) -> Poses:
        steps = effort.atom_steps if free_atoms else _SOFT_STEPS
        tolerance = _FINE_KJ_MOL if free_atoms else _ROUGH_KJ_MOL
        energies = settle_each(
            molecule, field, NO_CONTACTS, poses, free_atoms, steps, tolerance, hops
        )
        return Poses(poses, energies - guest.free_kj_mol)

    def started(sites: np.ndarray) -> Poses:
        shapes = guest.conformers, guest.strains_kj_mol
        return settle(screened_starts(molecule, field, *shapes, _SPINS, sites, effort.trials))

    sites = _start_sites(host, effort.starts)
    found = _distinct(started(sites[::3].copy()))
    if found.kj_mol[0] > effort.hopeless_kj_mol * len(molecule.heavy_atoms):
        return settle(found.poses[:1], free_atoms=True)
    found = _distinct(found, started(sites[np.arange(len(sites)) % 3 > 0]))
    hops = effort.hops * (2 + min(len(molecule.rotors), 10)) // 2
    best = _distinct(settle(found.poses[: effort.finalists].copy(), hops=hops))
    best = _distinct(settle(best.poses, free_atoms=True))
    return _distinct(best, Poses(found.poses[effort.finalists :], found.kj_mol[effort.finalists :]))


def _start_sites(host: Host, starts: int) -> np.ndarray:
    """A host with many distinct sites gets up to twice the starts."""
    sites, clearances_a = host.sites
    roomy = int((clearances_a >= min(_ROOMY_A, clearances_a[0] - _NEARLY_WIDEST_A)).sum())
    starts = min(max(roomy, starts), 2 * starts)
    return sites[np.arange(starts) * roomy // starts]


def _distinct(*found: Poses) -> Poses:
    """Sorted, without those that have the energy of the one before: symmetry's copies of it."""
    poses, energies = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(energies, kind="stable")
    order = order[np.diff(energies[order], prepend=-np.inf) > _SAME_POSE_KJ_MOL]
    return Poses(poses[order], energies[order])
