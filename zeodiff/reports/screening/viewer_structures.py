"""The relaxed structures of a ranking, read back from its chemiscope file."""

import gzip
import json
import zlib
from pathlib import Path

import numpy as np
from ase import Atoms

from zeodiff.errors import InputError


def viewer_structures(path: Path) -> dict[tuple[float, float], Atoms]:
    """By each row's rank and score, so that the file of another ranking matches no row."""
    if not path.is_file():
        return {}
    try:
        content = json.loads(gzip.decompress(path.read_bytes()))
        rows = zip(*(content["properties"][n]["values"] for n in ("rank", "score")), strict=True)
        return dict(zip(rows, map(_atoms, content["structures"]), strict=True))
    except (gzip.BadGzipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged, or is no chemiscope file of a ranking") from error


def _atoms(stored: dict[str, list]) -> Atoms:
    positions = np.column_stack([stored[axis] for axis in "xyz"])
    return Atoms(stored["names"], positions, cell=np.reshape(stored["cell"], (3, 3)), pbc=True)
