"""The package's dataclasses as JSON values and back.

A pickle would do the same, but reading one runs whatever code its file names.
"""

import sys
from dataclasses import fields, is_dataclass
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from ase import Atoms

from zeodiff.errors import InputError


def as_plain(value: Any) -> Any:
    """Anything but a list, a number, a text or None becomes `{its kind: its parts}`.

    Equal values give equal JSON in every process, so it can be compared too.
    """
    match value:
        case Enum():
            return {"enum": [*_place(value), value.name]}
        case np.generic():
            return value.item()
        case None | str() | int() | float():
            return value
        case list():
            return [as_plain(item) for item in value]
        case _ if is_dataclass(value):
            parts = {field.name: getattr(value, field.name) for field in fields(value)}
            return {"dataclass": [*_place(value), as_plain(parts)]}
    kind, parts = _parts(value)
    return {kind: as_plain(parts)}


def _parts(value: Any) -> tuple[str, Any]:
    match value:
        case dict():
            return "dict", [list(pair) for pair in value.items()]
        case tuple() if hasattr(value, "_fields"):
            return "namedtuple", [*_place(value), list(value)]
        case tuple():
            return "tuple", list(value)
        case set() | frozenset():
            return "set", sorted(value)
        case Path():
            return "path", str(value)
        case np.ndarray():
            return "array", [value.tolist(), str(value.dtype)]
        case Atoms():
            return "atoms", [value.numbers, value.positions, value.cell.array]
        case pd.Series():
            return "series", [value.tolist(), value.index.tolist(), str(value.dtype), value.name]
        case pd.DataFrame():
            columns = {name: cells.tolist() for name, cells in value.items()}
            return "table", [columns, value.index.tolist(), value.dtypes.map(str).to_dict()]
    raise TypeError(f"a {type(value).__name__} has no plain form")


def from_plain(plain: Any) -> Any:
    """The value that `as_plain` was given. A set comes back frozen."""
    if isinstance(plain, list):
        return [from_plain(item) for item in plain]
    if not isinstance(plain, dict):
        return plain
    ((kind, parts),) = plain.items()
    return _BUILDERS[kind](from_plain(parts))


def _place(value: Any) -> tuple[str, str]:
    return type(value).__module__, type(value).__name__


def _class_at(module: str, name: str) -> Any:
    """Nothing is imported, and only a class of the package that holds data is given."""
    found = getattr(sys.modules.get(module), name, None)
    is_ours = isinstance(found, type) and found.__module__.startswith("zeodiff.")
    if not (is_ours and (is_dataclass(found) or issubclass(found, Enum | tuple))):  # type: ignore[arg-type]
        raise InputError(f"{module}.{name} is no kind of data that zeodiff stores")
    return found


def _dataclass(module: str, name: str, values: dict[str, Any]) -> Any:
    built = object.__new__(_class_at(module, name))
    vars(built).update(values)
    return built


_BUILDERS: dict[str, Any] = {
    "enum": lambda parts: _class_at(*parts[:2]).__members__[parts[2]],
    "dataclass": lambda parts: _dataclass(*parts),
    "namedtuple": lambda parts: _class_at(*parts[:2])._make(parts[2]),
    "dict": dict,
    "tuple": tuple,
    "set": frozenset,
    "path": Path,
    "array": lambda parts: np.array(*parts),
    "atoms": lambda parts: Atoms(parts[0], parts[1], cell=parts[2], pbc=True),
    "series": lambda parts: pd.Series(*parts),
    "table": lambda parts: pd.DataFrame(*parts[:2]).astype(parts[2]),
}
