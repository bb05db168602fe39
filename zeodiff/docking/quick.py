"""The quick pass over many molecules in one host: the job that a worker is given."""

from collections.abc import Sequence
from functools import lru_cache

from ase import Atoms

from zeodiff.chemistry.framework import Framework, load_framework
from zeodiff.docking.binding import bind
from zeodiff.docking.effort import QUICK
from zeodiff.docking.guest import Guest, load_guest
from zeodiff.docking.host import Host
from zeodiff.docking.host_geometry import host_atoms
from zeodiff.docking.standard_cell import standard_cell
from zeodiff.errors import InputError

_NOT_DOCKED = [float("nan"), 0, 0, float("nan")]


def quick_rows(job: tuple[Atoms, Sequence[str]]) -> list[list[float]]:
    """For a relaxed framework and OSDA keys, a row of `table.COLUMNS` for each key."""
    atoms, keys = job
    host = Host(standard_cell(atoms))
    guests = map(dockable_guest, keys)
    return [bind(host, guest, QUICK).row() if guest else _NOT_DOCKED for guest in guests]


@lru_cache(maxsize=2048)
def dockable_guest(key: str) -> Guest | None:
    try:
        return load_guest(key) if key else None
    except InputError:
        return None


def prepare_guest(key: str) -> None:
    """Find its conformers once, for every worker to read from the cache."""
    dockable_guest(key)


def host_for_table(framework: Framework) -> Atoms:
    """A known net has one geometry, so that its energies can be compared with the shipped ones."""
    return host_atoms(load_framework(framework.code or framework))
