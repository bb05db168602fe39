"""Write a table so that a spreadsheet shows text as text."""

import io
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from zeodiff.errors import InputError
from zeodiff.storage.atomic import atomic_path, check_output, write_bytes, write_text

TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".xlsx")
_MAX_WORKBOOK_ROWS = 1_048_575
# A framework code such as -CLO is spared: it can run nothing, and programs match it as typed.
_FORMULA_START = re.compile(r"(?!-\*?[A-Za-z]{3}$)\s*[=+\-@]")


def as_csv_text(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run. `read_table` removes it."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA_START.match(cell) else cell


def check_table_output(path: str | Path, inputs: Iterable[str | Path | None] = ()) -> None:
    if Path(path).suffix.lower() not in TABLE_SUFFIXES:
        raise InputError(f"cannot write {path}: end its name with {', '.join(TABLE_SUFFIXES)}")
    check_output(path, inputs)


def csv_text(table: pd.DataFrame, separator: str = ",", header: bool = True) -> str:
    safe = table.rename(columns=as_csv_text)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].map(as_csv_text)
    return safe.to_csv(index=False, sep=separator, header=header, lineterminator="\n")


def write_table(table: pd.DataFrame, path: str | Path) -> None:
    """Write CSV, TSV, JSON or XLSX, by the suffix. The index is left out."""
    check_table_output(path)
    suffix = Path(path).suffix.lower()
    if suffix == ".xlsx":
        write_workbook({"table": table}, path)
    elif suffix == ".json":
        # JSON has no infinity, and null would say "unreported".
        cells = table.astype(object).replace({np.inf: "inf", -np.inf: "-inf"})
        records = cells.where(table.notna(), None).to_dict("records")
        write_text(path, json.dumps(records, indent=1, default=str))
    else:
        with atomic_path(path) as partial, partial.open("w", encoding="utf-8") as out:
            for start in range(0, max(len(table), 1), 50_000):
                chunk = table.iloc[start : start + 50_000]
                out.write(csv_text(chunk, "\t" if suffix == ".tsv" else ",", header=start == 0))


def write_table_to_edit(table: pd.DataFrame, path: str | Path) -> None:
    """A starting point for the user's own table, which never replaces one."""
    if Path(path).suffix.lower() == ".json":
        raise InputError(f"zeodiff could not read {path} back: end its name with .csv or .xlsx")
    check_table_output(path)
    if Path(path).exists():
        raise InputError(f"{path} exists and may hold your own work; choose another name")
    write_table(table, path)


def write_workbook(sheets: Mapping[str, pd.DataFrame], path: str | Path) -> None:
    if max(map(len, sheets.values())) > _MAX_WORKBOOK_ROWS:
        raise InputError(f"cannot write {path}: too many rows for a workbook; use .csv")
    options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    content = io.BytesIO()
    with pd.ExcelWriter(content, engine="xlsxwriter", engine_kwargs={"options": options}) as book:
        for name, table in sheets.items():
            sheet = book.book.add_worksheet(name)
            # The option above still lets {=...} through as an array formula.
            sheet.add_write_handler(str, _write_text_cell)
            table.to_excel(book, sheet_name=name, index=False, freeze_panes=(1, 0))
            sheet.autofit()
    write_bytes(path, content.getvalue())


def _write_text_cell(sheet: Any, row: int, column: int, text: str, *style: Any) -> Any:
    return sheet.write_string(row, column, text, *style) if text else None
