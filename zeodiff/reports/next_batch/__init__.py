"""A batch in the terminal, as tables to fill in, and as a page to print."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from zeodiff.reports.plans import write_by_suffix

if TYPE_CHECKING:
    from zeodiff.planning.next_batch.contents import Batch


def write_batch(batch: "Batch", path: str | Path, axes: Sequence[str] = ()) -> None:
    """Write a page, a table, a workbook or JSON, by the suffix. `axes` are the page's map's."""
    from zeodiff.reports.next_batch import tables

    def as_html(batch: "Batch") -> str:
        from zeodiff.reports.next_batch.page import batch_html  # matplotlib is slow to import

        return batch_html(batch, axes)

    write_by_suffix(
        batch, path, as_html, tables.batch_json, tables.batch_sheets, tables.batch_table
    )
