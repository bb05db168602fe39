"""An exported plan becomes a lab's record once its products are filled in, and is then kept."""

import re
from collections.abc import Iterable
from pathlib import Path

from zeodiff.errors import InputError
from zeodiff.tables.cells import fold_name
from zeodiff.tables.layout import Fit, find_layout

_PLAN_MARKS = {fold_name(name) for name in ("share", "weigh_out", "net_oh_per_t")}
_RESULT = re.compile(r"(?i)produ[ck]t|phase|result|ergebnis|outcome|xrd|^code1$")
# A plan's own columns may speak of phases too, but none is filled in by hand.
_PLANNED = re.compile(r"(?i)denser|rival|chance")
# A plan of a thousand recipes. Other outputs can be far larger, and slow to read.
_LARGEST_PLAN_BYTES = 1_000_000


def is_plan(headings: Iterable[str]) -> bool:
    folded = set(map(fold_name, headings))
    return "recipe" in folded and bool(folded & _PLAN_MARKS)


def _result_places(headings: list[str]) -> list[int]:
    return [
        i for i, text in enumerate(headings) if _RESULT.search(text) and not _PLANNED.search(text)
    ]


def _fit(row: list[str]) -> Fit:
    short = [text for text in row if 0 < len(text) < 40]
    return int(is_plan(short)), min(len(_result_places(short)), 1), min(len(short), 2)


def check_holds_no_results(path: str | Path, of_any_table: bool = False) -> None:
    """Refuse to replace a plan, or with `of_any_table` any table, in which a product is noted."""
    file = Path(path)
    if not file.is_file() or file.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        return
    if not of_any_table and file.stat().st_size > _LARGEST_PLAN_BYTES:
        return
    try:
        layout = find_layout(file, _fit)
    except InputError:
        # A plan that was edited so that it can no longer be read is someone's work too.
        holds_results = b"weigh_out" in file.read_bytes()
    else:
        is_guarded = of_any_table or is_plan(layout.headings)
        noted = layout.body[_result_places(layout.headings)].notna()
        holds_results = is_guarded and bool(noted.any(axis=None))
    if holds_results:
        raise InputError(f"{path} holds results, which would be lost; choose another name")
