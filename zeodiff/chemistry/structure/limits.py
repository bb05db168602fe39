"""What no crystal has, refused before a neighbour search spends memory on it."""

import numpy as np

from zeodiff.errors import InputError

MAX_ATOMS = 30_000  # The largest known framework, MWF, has 4,320.
NO_CELL = "the structure has no periodic cell; save it as CIF or extended XYZ"


def check_size(atom_count: int) -> None:
    if atom_count == 0:
        raise InputError("the structure has no atoms")
    if atom_count > MAX_ATOMS:
        raise InputError(f"the cell holds {atom_count:,} atoms; the limit is {MAX_ATOMS:,}")


def check_crystal(cell: np.ndarray, coordinates: np.ndarray) -> None:
    """Coordinates, one row for each atom, may be fractional or Cartesian."""
    check_size(atom_count := len(coordinates))
    volume = abs(np.linalg.det(cell)) if np.isfinite(cell).all() else 0.0
    if volume < 1e-6:
        raise InputError(NO_CELL)
    thinnest_a = 1 / np.linalg.norm(np.linalg.inv(cell), axis=0).max()
    if thinnest_a < 0.5 or not atom_count < volume < 1e8:
        raise InputError(
            f"a cell of {volume:.4g} Å³ and {thinnest_a:.3g} Å across cannot be a crystal of "
            f"{atom_count:,} atoms; are its lengths in ångströms?"
        )
    if not (np.abs(coordinates) < 1e6).all():
        raise InputError("some atoms have coordinates that are not numbers, or far out of the cell")
