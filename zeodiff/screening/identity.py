"""Which known framework a structure is, if any.

SOAP cannot decide this: the polytypes LIO and TOL lie 0.001 apart, and two minima of one net can
lie farther apart than two nets.
"""

from functools import cache

import numpy as np
from ase import Atoms

from zeodiff.chemistry.codes import codes_by_topology, shipped_table
from zeodiff.chemistry.framework import block_columns
from zeodiff.chemistry.geometry.net import Net
from zeodiff.chemistry.geometry.topology import describe_sites, topology_key
from zeodiff.chemistry.structure.cell import ReducedCell

_LAST_SHELL = 5


def same_as(net: Net | Atoms) -> str | None:
    """`recognise`, but the first shells rule out most nets in a fraction of its time."""
    if isinstance(net, Atoms):
        net = Net(ReducedCell(net, np.arange(len(net))))
    shells = [net.sequence(atom, _LAST_SHELL)[1:] for atom in net.sites]
    if not (np.abs(_known_shells() - net.shares @ shells) < 0.01).all(axis=1).any():
        return None
    return codes_by_topology().get(topology_key(describe_sites(net)))


@cache
def _known_shells() -> np.ndarray:
    columns = [block_columns()["topology"].index(f"shell_{n}") for n in range(2, _LAST_SHELL + 1)]
    records = shipped_table()["frameworks"].values()
    return np.array([record["blocks"]["topology"] for record in records])[:, columns]
