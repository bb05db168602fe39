"""The rows of a workbook or of separated text."""

import csv
import io
import os
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import ftfy
import pandas as pd

from zeodiff.errors import InputError
from zeodiff.tables.limits import check_bytes, check_size
from zeodiff.tables.workbooks import read_workbook

_SEPARATORS = ",;\t|"
_WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}

TableSource: TypeAlias = str | Path | pd.DataFrame
Row = Sequence[Any]


@dataclass(frozen=True)
class Reading:
    """One way to see a file as rows: a workbook's sheet, or text with one separator."""

    source: Any
    separator: str = ""
    sheet: str = ""
    fault: str = ""  # which matters only if this is the sheet that is wanted

    def rows(self, lenient: bool = False) -> Iterator[Row]:
        if self.fault and not lenient:
            raise InputError(self.fault)
        if self.sheet:
            return iter(self.source)
        # Strict, or an unclosed quote would swallow the rest of the file in silence.
        lines = io.StringIO(self.source[:1_000_000] if lenient else self.source, newline=None)
        lines_within_limit = (line[:100_000] for line in lines) if lenient else lines
        return csv.reader(
            lines_within_limit, delimiter=self.separator, skipinitialspace=True, strict=not lenient
        )


def source_name(source: TableSource) -> str:
    """What messages call a table."""
    return "the table" if isinstance(source, pd.DataFrame) else str(source)


def readings(source: TableSource) -> list[Reading]:
    if isinstance(source, pd.DataFrame):
        check_size(source_name(source), len(source), source.size)
        if indexed := [n for n in source.index.names if n is not None and n not in source]:
            source = source.reset_index(indexed)  # after set_index("doi"), that is a column still
        cells = source.astype(object).where(source.notna(), None)
        return [Reading([list(source.columns), *cells.to_numpy().tolist()], sheet="table")]
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a table is a file or a DataFrame, not {type(source).__name__}")
    path = Path(source)
    if not path.is_file():
        raise InputError(f"no file at {path}")
    if path.suffix.lower() == ".json":
        raise InputError(f"{path}: tables are read from CSV, TSV or a workbook, not from JSON")
    check_bytes(path, path.stat().st_size)
    if zipfile.is_zipfile(path) or path.suffix.lower() in _WORKBOOK_SUFFIXES:
        sheets, faults = read_workbook(path)
        return [Reading(rows, "", name, faults.get(name, "")) for name, rows in sheets.items()]
    text = ftfy.guess_bytes(path.read_bytes())[0].removeprefix("\ufeff")
    check_size(path, max(map(text.count, "\r\n")), max(map(text.count, _SEPARATORS)))
    return [Reading(text, separator) for separator in _SEPARATORS]
