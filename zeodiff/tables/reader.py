"""Read a table as spreadsheets save it and people type it."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from zeodiff.errors import InputError
from zeodiff.tables.cells import fold_name, split_unit
from zeodiff.tables.layout import find_layout


def read_table(
    path: str | Path,
    required: Iterable[str] = (),
    known: Iterable[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """The table under the header row that has the `required` columns, in any sheet.

    Columns in `required` or `known`, or named by a key of `aliases`, get their proper spelling;
    others stay as typed. Cells are stripped text, a workbook's numbers, or None. The index is
    the row's number in the file, and empty rows are dropped. Read a column with `texts`, or with
    `numbers`, which applies any unit that stands after its heading or under it.
    """
    path, required = Path(path), list(required)
    spellings = {name: name for name in [*known, *required]} | dict(aliases or {})
    folded = {fold_name(typed): name for typed, name in spellings.items()}

    def proper(heading: str) -> str | None:
        return spellings.get(heading) or folded.get(fold_name(heading))

    def named(headings: list[str]) -> list[tuple[str, str]]:
        """Each column's name and unit. Beside `Si`, `Si (g)` is another column."""
        exact, columns = [proper(heading) for heading in headings], []
        for heading, name in zip(headings, exact, strict=True):
            stem, unit = split_unit(heading)
            if not name and (bare := proper(stem)) and bare not in exact:
                columns.append((bare, unit))
            else:
                columns.append((name or heading, ""))
        return columns

    def fit(headings: list[str]) -> tuple[int, int, int]:
        names = {name for name, _ in named(headings)} - {""}
        wanted = names & set(spellings.values())
        return len(names & set(required)), len(wanted), 0 if wanted else len(names)

    def check(headings: list[str]) -> None:
        names = [name for name, _ in named(headings)]
        if missing := [name for name in required if name not in names]:
            found = ", ".join(repr(name[:30]) for name in names[:12] if name)
            raise InputError(f"{path} has no column {', '.join(missing)}; its header has {found}")
        if twice := [name for name in spellings.values() if names.count(name) > 1]:
            raise InputError(f"{path} has two columns named {twice[0]}; keep one")

    layout = find_layout(path, fit, check)
    columns, units = named(layout.headings), {}
    for (name, after), under in zip(columns, layout.units, strict=True):
        units[name] = [unit for unit in (after, under) if unit]
    table = layout.body.set_axis([name for name, _ in columns], axis=1)
    table = table.loc[:, ~table.columns.duplicated()]
    table.attrs["units"] = {name: stated for name, stated in units.items() if stated}
    return table
