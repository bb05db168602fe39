"""Symmetry operations, from lists and from space groups as programs spell them.

A setting is an array with a 3 × 4 matrix for each operation: its rotation, then its translation.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

import gemmi
import numpy as np

from zeodiff.errors import InputError

IDENTITY = np.eye(4)[None, :3]


def matrices_of(operations: Iterable[gemmi.Op]) -> np.ndarray:
    return np.array([operation.float_seitz() for operation in operations])[:, :3]


def parse_operations(triplets: Iterable[str]) -> np.ndarray:
    """From text such as `1/2-x, y, z+0.25`."""
    try:
        return matrices_of(map(gemmi.Op, triplets))
    except (ValueError, RuntimeError) as error:
        raise InputError(f"a symmetry operation cannot be read ({error})") from error


@lru_cache(maxsize=256)
def settings_of(name: str, number: str = "") -> tuple[np.ndarray, ...]:
    """Each setting that a Hermann-Mauguin name, or else a number, allows. No name means P1."""
    # Programs append the origin or axes: "F d -3 m Z", "R -3 m (hexagonal axes)", "P n n n :2".
    plain = re.sub(r"(?i)\s*(:.*|[({][a-z].*|\s[SZHR])$", "", name)
    plain = re.sub(r"[()_]", "", plain)
    # Full symbols such as "F 41/d -3 2/m" name axes that the short ones leave out.
    spellings = [plain, re.sub(r"\s21?/", " ", plain), re.sub(r"\s\d+/", " ", plain)]
    found = (gemmi.find_spacegroup_by_name(text) for text in spellings if text[:1].isalpha())
    table = list(gemmi.spacegroup_table())
    # A short monoclinic name leaves the unique axis open, and others the origin.
    named = next((group.hm for group in found if group), None)
    groups = [g for g in table if g.hm == named or _short(g.hm) == _short(plain, "")]
    groups.sort(key=lambda group: group.hm != named)
    groups = groups or [g for g in table if str(g.number) in (number, plain)]
    if not groups and (plain or number):
        raise InputError(f"unknown space group {name or number!r}; list its symmetry operations")
    return tuple(matrices_of(group.operations()) for group in groups) or (IDENTITY,)


def other_settings(listed: np.ndarray, name: str, number: str = "") -> list[np.ndarray]:
    """What a group's name allows besides the operations listed, which may be wrong or too few."""
    try:
        named = settings_of(name, number) if name or number else ()
    except InputError:
        return []
    return [setting for setting in named if _as_set(setting) != _as_set(listed)]


def keeps_lengths(setting: np.ndarray, cell: np.ndarray) -> bool:
    rotations = cell.T @ setting[:, :, :3] @ np.linalg.inv(cell.T)
    return np.allclose(rotations @ rotations.transpose(0, 2, 1), np.eye(3), atol=0.05)


def _short(name: str, leaving_out: str = "1") -> str:
    return "".join(part for part in name.lower().split() if part != leaving_out)


def _as_set(setting: np.ndarray) -> set[bytes]:
    twenty_fourths = np.rint(24 * setting)
    twenty_fourths[:, :, 3] %= 24
    return {matrix.tobytes() for matrix in twenty_fourths + 0.0}  # Adding zero turns -0 into 0.
