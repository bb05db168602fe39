"""What the readers share."""

import gzip
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import IO, Any

import numpy as np
from ase import Atoms

from zeodiff.errors import InputError

# A reader yields each structure's own id, or "", and a function that parses it and can be pickled.
# Where the format has them, the structure's keys follow, with each value as the file spells it.
Loader = Callable[[], Atoms]
Keys = dict[str, str]
Found = Iterator[tuple[str, Loader] | tuple[str, Loader, Keys]]


def open_text(path: Path) -> IO[str]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, "rt", encoding="utf-8-sig", errors="replace")


def read_text(path: Path) -> str:
    with open_text(path) as file:
        if (text := file.read()).strip():
            return text
    raise InputError("the file is empty")


def floats(words: Iterable[str]) -> np.ndarray:
    """Decimals, or fractions such as 1/3."""
    return np.array([_float(word) for word in words])


def refuse(cause: str) -> Atoms:
    raise InputError(cause)


def _float(word: str) -> float:
    with suppress(ValueError, ArithmeticError):
        value = float(Fraction(word) if re.fullmatch(r"[-+]?\d+/\d+", word) else word)
        if np.isfinite(value):
            return value
    raise InputError(f"{word[:30]!r} stands where a number should be")
