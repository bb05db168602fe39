"""Fill a host with guests, up to the loading with the lowest energy per Si."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from zeodiff.docking.effort import Effort
from zeodiff.docking.guest import Guest
from zeodiff.docking.host import Host, cell_shifts
from zeodiff.docking.kernel.arrays import Field
from zeodiff.docking.kernel.insertion import choose_insertions
from zeodiff.docking.kernel.minimiser import minimise
from zeodiff.docking.kernel.pairs import find_contacts
from zeodiff.docking.single import Poses

MAX_GUESTS = 400
_SMALL_CELL_T_ATOMS = 48  # doubling so small a cell lets it hold loadings such as 1½
_AS_LOW = 0.99  # a smaller box is preferred if it gains this share of what a larger one does
CONTACT_A, FAR_CONTACT_A = 4.5, 9.0  # guests nearer than this count while they move, and at the end
# Overlaps, in kJ/mol for each heavy atom, that a relaxation may remove: on insertion, and
# between a guest and its own image, which cannot step aside.
_HOPELESS_OVERLAP, _SQUEEZE = 150.0, 12.0
_SOFT_STEPS, _ROUGH_KJ_MOL = 30, 0.2


@dataclass(frozen=True, eq=False)
class Packing:
    """`kj_mol` binds all of the `poses`, in a box of `repeats` cells along each edge."""

    poses: np.ndarray
    repeats: tuple[int, ...]
    kj_mol: float

    @property
    def cells(self) -> int:
        return math.prod(self.repeats)


def best_packing(
    host: Host, guest: Guest, singles: Poses, effort: Effort, random: np.random.Generator
) -> Packing:
    """`singles` must start with a pose that binds."""
    useful = singles.kj_mol < 0
    singles = Poses(singles.poses[useful], singles.kj_mol[useful])
    boxes = _boxes(host, guest, singles.poses[:1], effort.boxes)
    packings = [
        _filled(host, guest, singles, repeats, effort, random)
        for repeats in boxes
        for _ in range(effort.fillings)
    ]
    lowest = min(packing.kj_mol / packing.cells for packing in packings)
    as_low = [packing for packing in packings if packing.kj_mol / packing.cells <= _AS_LOW * lowest]
    best = min(as_low, key=lambda packing: (packing.cells, packing.kj_mol))
    if not len(best.poses):
        return lone_packing(host, guest, singles)
    field = host.field(guest.molecule, best.repeats)
    relax(guest, field, best.poses, True, effort.atom_steps, 0.01)
    return Packing(
        best.poses, best.repeats, relax(guest, field, best.poses, True, 0, 0, FAR_CONTACT_A)
    )


def lone_packing(host: Host, guest: Guest, singles: Poses) -> Packing:
    """The best single pose, in the smallest box that keeps it clear of its own images."""
    steps, energies = _own_images(host, guest, singles.poses[:1])
    return Packing(singles.poses[:1], _smallest_box(steps[energies > 0]), float(singles.kj_mol[0]))


def relax(
    guest: Guest,
    field: Field,
    poses: np.ndarray,
    free_atoms: bool,
    steps: int,
    tolerance_kj_mol: float,
    contact_a: float = CONTACT_A,
) -> float:
    """Lower the poses together and in place, and return the binding energy of them all."""
    contacts, _ = find_contacts(guest.molecule, field, poses, contact_a)
    tolerance = tolerance_kj_mol * len(poses)
    energy = minimise(guest.molecule, field, contacts, poses, free_atoms, steps, tolerance)
    return energy - len(poses) * guest.free_kj_mol


def _filled(
    host: Host,
    guest: Guest,
    singles: Poses,
    repeats: tuple[int, ...],
    effort: Effort,
    random: np.random.Generator,
) -> Packing:
    """Insert guests and relax them together, for as long as that pays."""
    field = host.field(guest.molecule, repeats)
    hopeless = _HOPELESS_OVERLAP * len(guest.molecule.heavy_atoms)
    best, setbacks = Packing(singles.poses[:0], repeats, 0.0), 0
    for _ in range(effort.rounds):
        poses, energies = _candidates(host, singles, repeats, effort.candidates, random)
        most = min(MAX_GUESTS - len(best.poses), 1 if setbacks else MAX_GUESTS)
        chosen = choose_insertions(
            guest.molecule, field, best.poses, poses, energies, 0.0, hopeless, most
        )
        if len(chosen):
            poses = np.concatenate([best.poses, poses[chosen]])
            energy = relax(guest, field, poses, False, _SOFT_STEPS, _ROUGH_KJ_MOL)
            if energy < best.kj_mol / 2:  # promising, so go on with the contacts that they now have
                energy = relax(guest, field, poses, False, _SOFT_STEPS, _ROUGH_KJ_MOL)
            if energy < best.kj_mol:
                best = Packing(poses, repeats, energy)
                continue
        setbacks += 1
        if setbacks >= effort.setbacks + (len(chosen) > 1):
            break
    return best


def _candidates(
    host: Host, singles: Poses, repeats: tuple[int, ...], wanted: int, random: np.random.Generator
) -> Poses:
    """Copies of the single poses by symmetry: all of the best, and a sample of the rest."""
    maps, shifts = host.symmetry
    cells = cell_shifts(host.cell, repeats)
    copies = len(maps) * len(cells)
    others = copies * (len(singles.poses) - 1)
    sample = copies + random.choice(others, min(wanted, others), replace=False)
    pose, rest = np.divmod(np.concatenate([np.arange(copies), sample]), copies)
    operation, cell = np.divmod(rest, len(cells))
    poses = maps.astype(np.float32).transpose(0, 2, 1)[operation] @ singles.poses[pose]
    poses += (shifts[operation] + cells[cell])[:, :, None].astype(np.float32)
    noise = 0.05 * abs(singles.kj_mol[0]) * random.random(len(pose))
    return Poses(poses, singles.kj_mol[pose] + noise)


def _boxes(host: Host, guest: Guest, pose: np.ndarray, count: int) -> list[tuple[int, ...]]:
    """The boxes to fill, likeliest first.

    A guest in a channel needs a box as long as itself, and longer boxes let the guests lie
    closer end to end than a whole number of cells each.
    """
    steps, energies = _own_images(host, guest, pose)
    squeezed = _smallest_box(steps[energies > _SQUEEZE * len(guest.molecule.heavy_atoms)])
    roomy = _smallest_box(steps[energies > 0])
    boxes = [squeezed, roomy]
    if (energies > 0).any():
        axis = np.eye(3, dtype=int)[np.argmax(roomy)]
        boxes += [
            tuple((roomy + axis * more).tolist()) for more in (max(roomy) - 1, max(roomy) + 1, 1)
        ]
    elif count > 2 and host.t_atoms <= _SMALL_CELL_T_ATOMS:
        boxes.append((2, 1, 1))
    return list(dict.fromkeys(boxes))[:count]


def _own_images(host: Host, guest: Guest, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The translations, in cells, at which a pose touches its own image, and their energies."""
    contacts, energies = find_contacts(guest.molecule, host.field(guest.molecule), pose, CONTACT_A)
    return np.rint(contacts.shifts @ np.linalg.inv(host.cell)).astype(int), energies


def _smallest_box(overlapping: np.ndarray) -> tuple[int, ...]:
    """The fewest cells that repeat along none of these translations."""
    boxes = _all_boxes(int(np.abs(overlapping).max(initial=0)) + 1)
    repeats_along = (overlapping[:, None] % boxes == 0).all(axis=2).any(axis=0)
    return tuple(boxes[np.argmin(repeats_along)].tolist())


@cache
def _all_boxes(longest: int) -> np.ndarray:
    boxes = product(range(1, longest + 1), repeat=3)
    return np.array(sorted(boxes, key=lambda box: (np.prod(box), box[::-1])))
