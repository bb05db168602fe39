"""Nested dataclasses to a model file's JSON and arrays, and back."""

from dataclasses import fields, is_dataclass
from typing import Any, get_type_hints

import numpy as np

_ARRAY = "$array"


def packed(value: Any, arrays: dict[str, np.ndarray], name: str = "model") -> Any:
    """`value` as JSON. Each array goes into `arrays`, and leaves its name behind."""
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return {_ARRAY: name}
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        return {key: packed(part, arrays, f"{name}.{key}") for key, part in value.items()}
    if isinstance(value, list):
        return [packed(part, arrays, f"{name}.{place}") for place, part in enumerate(value)]
    return value


def unpacked(value: Any, arrays: dict[str, np.ndarray], kind: Any = None) -> Any:
    """The inverse of `packed`. The classes come from `kind`'s annotations, never from the file."""
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(**{key: unpacked(part, arrays, hints[key]) for key, part in value.items()})
    if isinstance(value, dict):
        if _ARRAY in value:
            return arrays[value[_ARRAY]]
        return {key: unpacked(part, arrays) for key, part in value.items()}
    return [unpacked(part, arrays) for part in value] if isinstance(value, list) else value
