"""Cells as text, and spellings under which variants of one heading or unit agree."""

import re
import unicodedata
from typing import Any

import pandas as pd

# Programs write these for a missing value. They hold no text, but they do not say "zero" either.
_MISSING = {"nan", "na", "<na>", "null"}
_UNKNOWN = {"?", "??", "???", "n.d.", "n.d", "nd", "n/d", "unknown", "#n/a", *_MISSING}
_NOTHING = {"", "-", "--", "–", "—", "−", "n/a", "n.a.", "none", *_MISSING}
_UNIT = re.compile(
    r"(?:°|deg|o)?[cf]|k|s|min(?:ute)?s?|h|hrs?|hours?|std|d|days?|tage|wk|weeks?|rpm|bar|nm|μm"
    r"|[mμu]?mol(?:es|ar|/mol|/l)?|(?:mol(?:ar)?)?ratio|eq(?:uiv)?|[mk]?g|grams?|[mμu]?l|cm3"
    r"|(?:wt|mol|mass)?\.?-?%"
)
_BRACKETED = re.compile(r"(.*\S)\s*[(\[]([^()\[\]]+)[)\]]", re.DOTALL)


def fold_name(name: object) -> str:
    """A column's name without case, spacing or subscripts."""
    return re.sub(r"[\s_\-]+", "", unicodedata.normalize("NFKC", str(name))).casefold()


def fold_unit(text: str) -> str:
    """`[° C]` and `in °C` give °c, and a dash gives nothing."""
    text = unicodedata.normalize("NFKC", text.replace("º", "°").replace("˚", "°")).lower()
    unit = re.sub(r"^\W*in\s|[\s()\[\]]", "", text).removeprefix("/").rstrip(".")
    return "" if unit in _NOTHING else unit


def is_unit(folded: str) -> bool:
    return bool(_UNIT.fullmatch(folded))


def split_unit(heading: str) -> tuple[str, str]:
    """`Time (h)` gives Time and h."""
    found = _BRACKETED.fullmatch(heading) if len(heading) < 200 else None
    return (found[1], fold_unit(found[2])) if found else (heading, "")


def starts_as_number(cell: Any) -> bool:
    return bool(re.match(r"[+\-−~]?[.,]?\d", str(cell)))


def is_unknown(cell: Any) -> bool:
    """Whether it says that there is a value, which nobody knows."""
    return isinstance(cell, str) and cell.lower() in _UNKNOWN


def is_nothing(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and cell.lower() in _NOTHING)


def as_text(cell: Any) -> str:
    # A workbook keeps the id 8000123 as a float.
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell)


def texts(table: pd.DataFrame, column: str) -> pd.Series:
    """A column of `read_table` as text. An empty cell or a missing column gives ""."""
    cells = table[column] if column in table else [None] * len(table)
    return pd.Series([as_text(cell) for cell in cells], table.index, dtype=object, name=column)
