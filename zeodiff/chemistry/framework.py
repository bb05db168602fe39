"""A target framework, from its code or from a structure file.

A code needs only the shipped table, so everything heavy is imported where it is used.
"""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from zeodiff.chemistry.codes import canonical_code, known_codes, shipped_table, similar_codes
from zeodiff.errors import InputError, naming
from zeodiff.storage.cache import Cache, file_sha256
from zeodiff.storage.datasets import data_path

if TYPE_CHECKING:
    from ase import Atoms


@dataclass(frozen=True, eq=False)
class Framework:
    """`name` is the code, or the file's stem. `code` is the known topology that it has, if any.

    `blocks` are vectors that no choice of cell, origin, orientation or atom order changes;
    `block_columns` names their entries.
    """

    name: str
    code: str | None
    descriptors: dict[str, Any]
    blocks: dict[str, np.ndarray]
    path: Path | None = None

    def structure_path(self) -> Path:
        """The user's file or, for a code, the data folder's, which may have to be downloaded."""
        return self.path or data_path(shipped_table()["frameworks"][self.name]["source"])


def load_framework(target: str | Path) -> Framework:
    """The framework that a code (`CHA`, `*BEA`, `-clo`) or a structure file stands for."""
    if isinstance(target, str) and (code := canonical_code(target)):
        return _framework(code, shipped_table()["frameworks"][code], None)
    path = Path(os.path.expanduser(target))  # noqa: PTH111 (pathlib raises for an unknown ~user)
    if not os.path.isfile(path):  # noqa: PTH113 (pathlib raises for an overlong name)
        raise InputError(_why_unknown(str(target), path))
    store, key = Cache("frameworks", version=1), path.suffix + file_sha256(path)
    if (record := store.get(key)) is None:
        record = _describe_file(path)
        store.put(key, record)
    return _framework(Path(path.name.removesuffix(".gz")).stem, record, path.resolve())


def block_columns() -> dict[str, list[str]]:
    return shipped_table()["columns"]


def recognise(framework: "Atoms") -> str | None:
    """The code of the known framework with the same topology as this bare one, if there is one."""
    from zeodiff.chemistry.framework_descriptors import compute_topology_key

    return _codes_by_topology().get(compute_topology_key(framework))


def whole_framework(atoms: "Atoms") -> "Atoms":
    """The bare framework of a crystal, which is refused if it has lost atoms."""
    from zeodiff.chemistry.structure.bare import bare_framework, is_interrupted
    from zeodiff.chemistry.structure.damage import check_no_lost_atoms

    framework = bare_framework(atoms)
    if is_interrupted(framework) and not recognise(framework):
        check_no_lost_atoms(atoms, framework)
    return framework


def nearest_frameworks(framework: Framework, k: int = 5) -> list[tuple[str, float]]:
    """The k other known frameworks most like this one, each with its distance.

    The distance is a root mean square of standardised descriptors in which each block counts
    equally, so that two known frameworks picked at random are about 1.4 apart.
    """
    squares = []
    for name, known in _known_blocks().items():
        squares.append((((known - framework.blocks[name]) / known.std(axis=0)) ** 2).mean(axis=1))
    distances = np.sqrt(np.mean(squares, axis=0))
    ranked = [(known_codes()[i], float(distances[i])) for i in np.argsort(distances)]
    return [pair for pair in ranked if pair[0] != framework.code][:k]


def _describe_file(path: Path) -> dict[str, Any]:
    from zeodiff.chemistry.framework_descriptors import compute_descriptors
    from zeodiff.chemistry.structure.files import read_structure

    atoms = read_structure(path)
    with naming(path):
        framework = whole_framework(atoms)
    return compute_descriptors(framework)


def _framework(name: str, record: dict[str, Any], path: Path | None) -> Framework:
    blocks = {block: np.array(values) for block, values in record["blocks"].items()}
    code = _codes_by_topology().get(record["topology_key"])
    return Framework(name, code, dict(record["descriptors"]), blocks, path)


@cache
def _codes_by_topology() -> dict[str, str]:
    return {record["topology_key"]: code for code, record in shipped_table()["frameworks"].items()}


@cache
def _known_blocks() -> dict[str, np.ndarray]:
    records = shipped_table()["frameworks"].values()
    return {name: np.array([r["blocks"][name] for r in records]) for name in block_columns()}


def _why_unknown(target: str, path: Path) -> str:
    from zeodiff.chemistry.names.materials import find_material

    if not target.strip():
        return "no framework was given; give a code such as CHA, or a structure file"
    if os.path.isdir(path):  # noqa: PTH112
        return f"{target} is a folder; give a framework code or one structure file"
    if path.suffix[1:].isalpha():
        return f"the structure file {target} does not exist"
    if material := find_material(target):
        return f"{target!r} is a material, not a framework code. Did you mean {material.framework}?"
    similar = similar_codes(target)
    hint = f" Did you mean {', '.join(similar)}?" if similar else ""
    return (
        f"{target!r} is neither a known framework code nor a file.{hint} "
        "For a framework that has no code here, give its structure file"
    )
