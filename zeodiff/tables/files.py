"""The rows of a workbook or of separated text, within the limits on a table's size."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import ftfy
import pandas as pd
import python_calamine

from zeodiff.errors import InputError

MAX_TABLE_BYTES = 500_000_000  # a workbook's size once unzipped
MAX_TABLE_ROWS = 2_000_000
MAX_TABLE_CELLS = 40_000_000  # all of ZeoSyn has 3 million
_SEPARATORS = ",;\t|"
_WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}
_DAMAGE = (
    *(python_calamine.CalamineError, ElementTree.ParseError),
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),  # the last for a password
)
_UNCALCULATED = re.compile(
    rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

TableSource = str | Path | pd.DataFrame
Row = Sequence[Any]
Merge = tuple[int, int, int]  # top row, bottom row, column


@dataclass(frozen=True)
class Reading:
    """One way to see a file as rows: a workbook's sheet, or text with one separator."""

    source: Any
    separator: str = ""
    sheet: str = ""

    def rows(self, lenient: bool = False) -> Iterator[Row]:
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
        cells = source.astype(object).where(source.notna(), None)
        return [Reading([list(source.columns), *cells.to_numpy().tolist()], sheet="table")]
    path = Path(source)
    if not path.is_file():
        raise InputError(f"no file at {path}")
    if path.suffix.lower() == ".json":
        raise InputError(f"{path}: tables are read from CSV, TSV or a workbook, not from JSON")
    _check_bytes(path, path.stat().st_size)
    if zipfile.is_zipfile(path) or path.suffix.lower() in _WORKBOOK_SUFFIXES:
        try:
            return _sheets(path)
        except _DAMAGE as error:
            raise InputError(f"{path} is not a readable workbook: {error}") from error
        except BaseException as error:
            if type(error).__name__ != "PanicException":  # Rust's, which cannot be imported
                raise
            raise InputError(f"{path} is not a readable workbook: it is damaged") from error
    text = ftfy.guess_bytes(path.read_bytes())[0].removeprefix("\ufeff")
    check_size(path, max(map(text.count, "\r\n")), max(map(text.count, _SEPARATORS)))
    return [Reading(text, separator) for separator in _SEPARATORS]


def check_size(path: str | Path, rows: int, cells: int) -> None:
    if rows > MAX_TABLE_ROWS or cells > MAX_TABLE_CELLS:
        limits = f"{MAX_TABLE_ROWS:,} rows or {MAX_TABLE_CELLS:,} cells"
        raise InputError(f"{path} is over the limit of {limits} a table")


def _check_bytes(path: Path, size_bytes: int) -> None:
    if size_bytes > MAX_TABLE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_TABLE_BYTES // 10**6} MB a table")


def _sheets(path: Path) -> list[Reading]:
    """A cell that is merged down several rows belongs to each of them."""
    ods_content = b""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            _check_bytes(path, sum(member.file_size for member in archive.infolist()))
            if "content.xml" in archive.namelist():
                ods_content = archive.read("content.xml")
            _check_calculated(path, archive)
    book = python_calamine.load_workbook(io.BytesIO(path.read_bytes()))
    sheets = [
        book.get_sheet_by_name(name, load_merged_cells=not ods_content) for name in book.sheet_names
    ]
    ends = [sheet.end or (0, 0) for sheet in sheets]
    check_size(path, 0, sum((row + 1) * (column + 1) for row, column in ends))
    merges = (
        _ods_merges(ods_content)
        if ods_content
        else {s.name: [(a[0], b[0], a[1]) for a, b in s.merged_cell_ranges] for s in sheets}
    )
    found = []
    for sheet in sheets:
        rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        for top, bottom, column in merges.get(sheet.name, []):
            for row in rows[top + 1 : bottom + 1]:
                row[column : column + 1] = rows[top][column : column + 1]
        found.append(Reading(rows, sheet=sheet.name))
    return found


def _check_calculated(path: Path, archive: zipfile.ZipFile) -> None:
    """A script saves a formula without its value, and the cell would pass for empty."""
    for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/sheet")):
        if found := _UNCALCULATED.search(archive.read(name)):
            raise InputError(
                f"{path}, cell {found[1].decode()}: its formula was never calculated; "
                "open the file in a spreadsheet and save it"
            )


def _ods_merges(content: bytes) -> dict[str, list[Merge]]:
    """By sheet. Calamine reads none from ODS."""
    merges: dict[str, list[Merge]] = {}
    if not re.search(rb'rows-spanned="(?!1")', content):
        return merges
    top, found = 0, list[Merge]()
    for _, element in ElementTree.iterparse(io.BytesIO(content)):
        if element.tag == f"{_ODS}table-row":
            column = 0
            for cell in element:
                if (span := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                    found.append((top, top + span - 1, column))
                column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
            top += int(element.get(f"{_ODS}number-rows-repeated", 1))
            element.clear()
        elif element.tag == f"{_ODS}table":
            merges[element.get(f"{_ODS}name", "")], top, found = found, 0, []
    return merges
