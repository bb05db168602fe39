"""Plans in the terminal, as tables, and as a page to print."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from zeodiff.errors import InputError
from zeodiff.storage.atomic import write_text
from zeodiff.storage.outputs import check_output

if TYPE_CHECKING:
    from zeodiff.planning.contents import Plan

PLAN_SUFFIXES = (".html", ".csv", ".tsv", ".json", ".xlsx")


def check_plan_output(path: str | Path, inputs: Iterable[str | Path | None] = ()) -> None:
    from zeodiff.tables.filled_plans import check_holds_no_results

    if Path(path).suffix.lower() not in PLAN_SUFFIXES:
        raise InputError(f"cannot write {path}: end its name with {', '.join(PLAN_SUFFIXES)}")
    check_output(path, inputs)
    check_holds_no_results(path, of_any_table=True)


def write_plans(plans: Sequence["Plan"], path: str | Path) -> None:
    """Write plans as a page to print, a table, a workbook or JSON.

    Parameters
    ----------
    plans
        A list of one or more plans.
    path
        The file to write. Its suffix chooses the format: .html, .csv, .tsv, .xlsx or .json.

    Examples
    --------
    >>> import pandas as pd, zeodiff
    >>> write_plans([zeodiff.suggest("ZSM-5", "TPAOH", n=2)], "plan.csv")
    >>> list(pd.read_csv("plan.csv")["recipe"])
    [1, 2]
    """
    from zeodiff.reports.plans import page, tables, workbook
    from zeodiff.tables.writer import write_table, write_workbook

    check_plan_output(path)
    match Path(path).suffix.lower():
        case ".html":
            write_text(path, page.plans_html(plans))
        case ".json":
            write_text(path, tables.plans_json(plans))
        case ".xlsx":
            write_workbook(workbook.workbook_sheets(plans), path)
        case _:
            write_table(tables.recipes_table(plans), path)
