"""A batch in the terminal, as tables to fill in, and as a page to print."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from zeodiff.reports.plans import check_plan_output
from zeodiff.storage.atomic import write_text

if TYPE_CHECKING:
    from zeodiff.planning.next_batch.contents import Batch


def write_batch(batch: "Batch", path: str | Path, axes: Sequence[str] = ()) -> None:
    """Write a page, a table, a workbook or JSON, by the suffix. `axes` are the page's map's."""
    from zeodiff.reports.next_batch import tables
    from zeodiff.tables.writer import write_table, write_workbook

    check_plan_output(path)
    match Path(path).suffix.lower():
        case ".html":
            from zeodiff.reports.next_batch.page import batch_html  # matplotlib is slow to import

            write_text(path, batch_html(batch, axes))
        case ".json":
            write_text(path, tables.batch_json(batch))
        case ".xlsx":
            write_workbook(tables.batch_sheets(batch), path)
        case _:
            write_table(tables.batch_table(batch), path)
