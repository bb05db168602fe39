"""The limits on a table's size."""

from pathlib import Path

from zeodiff.errors import InputError

MAX_TABLE_BYTES = 500_000_000  # a workbook's size once unzipped
MAX_TABLE_ROWS = 2_000_000
MAX_TABLE_CELLS = 40_000_000  # all of ZeoSyn has 3 million


def check_size(path: str | Path, rows: int, cells: int) -> None:
    if rows > MAX_TABLE_ROWS or cells > MAX_TABLE_CELLS:
        limits = f"{MAX_TABLE_ROWS:,} rows or {MAX_TABLE_CELLS:,} cells"
        raise InputError(f"{path} is over the limit of {limits} a table")


def check_bytes(path: Path, size_bytes: int) -> None:
    if size_bytes > MAX_TABLE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_TABLE_BYTES // 10**6} MB a table")
