"""Dock one guest in one host."""

import zlib
from dataclasses import dataclass

import numpy as np

from zeodiff.docking.effort import Effort
from zeodiff.docking.guest import Guest
from zeodiff.docking.host import Host
from zeodiff.docking.kernel.search import seed_kernel
from zeodiff.docking.packing import Packing, best_packing, lone_packing
from zeodiff.docking.single import single_poses


@dataclass(frozen=True, eq=False)
class Binding:
    """`packing` is the best loading or, if no guest binds, the least bad pose of one."""

    single_kj_mol: float
    packing: Packing
    t_atoms: int

    def row(self) -> list[float]:
        """The figures of `table.COLUMNS`."""
        guests = len(self.packing.poses)
        loading = guests if self.single_kj_mol < 0 else 0
        return [self.packing.kj_mol / guests, loading, self.t_atoms, self.single_kj_mol]


def bind(host: Host, guest: Guest, effort: Effort, seed: int = 0) -> Binding:
    random = np.random.default_rng([seed, zlib.crc32(guest.smiles.encode())])
    seed_kernel(int(random.integers(2**31)))
    singles = single_poses(host, guest, effort)
    if (single_kj_mol := float(singles.kj_mol[0])) < 0:
        packing = best_packing(host, guest, singles, effort, random)
    else:
        packing = lone_packing(host, guest, singles)
    return Binding(single_kj_mol, packing, host.t_atoms * packing.cells)
