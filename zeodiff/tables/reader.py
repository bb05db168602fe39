"""Read a table as spreadsheets save it and people type it."""

from collections.abc import Iterable, Mapping

import pandas as pd

from zeodiff.errors import InputError
from zeodiff.tables.cells import fold_name, split_unit
from zeodiff.tables.files import TableSource, source_name
from zeodiff.tables.layout import Fit, Layout, find_layout


def read_table(
    path: TableSource,
    required: Iterable[str] = (),
    known: Iterable[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """The table under the header row that has the `required` columns, in any sheet or a DataFrame.

    Columns in `required` or `known`, or named by a key of `aliases`, get their proper spelling;
    others stay as typed. Cells are stripped text, a workbook's numbers, or None. The index is
    the row's number in the file, and empty rows are dropped. Read a column with `texts`, or with
    `numbers`, which applies any unit that stands after its heading or under it.
    """
    header = Header(required, known, aliases)
    layout = find_layout(path, header.fit, lambda row: header.check(row, source_name(path)))
    return header.table(layout)


class Header:
    """The columns that a reader looks for, however they are spelled."""

    def __init__(
        self,
        required: Iterable[str] = (),
        known: Iterable[str] = (),
        aliases: Mapping[str, str] | None = None,
    ) -> None:
        self._required = list(required)
        self._spellings = {name: name for name in [*known, *self._required]} | dict(aliases or {})
        self._folded = {fold_name(typed): name for typed, name in self._spellings.items()}

    def names(self, headings: list[str]) -> list[str]:
        return [name for name, _ in self._named(headings)]

    def fit(self, headings: list[str]) -> Fit:
        names = set(self.names(headings)) - {""}
        wanted = names & set(self._spellings.values())
        return len(names & set(self._required)), len(wanted), 0 if wanted else len(names)

    def check(self, headings: list[str], path: str) -> None:
        names = self.names(headings)
        if missing := [name for name in self._required if name not in names]:
            found = ", ".join(repr(name[:30]) for name in names[:12] if name)
            raise InputError(f"{path} has no column {', '.join(missing)}; its header has {found}")
        if twice := [name for name in self._spellings.values() if names.count(name) > 1]:
            raise InputError(f"{path} has two columns named {twice[0]}; keep one")

    def table(self, layout: Layout) -> pd.DataFrame:
        columns, units = self._named(layout.headings), {}
        for (name, after), under in zip(columns, layout.units, strict=True):
            units[name] = [unit for unit in (after, under) if unit]
        table = layout.body.set_axis([name for name, _ in columns], axis=1)
        table.attrs["places"] = {name: i for i, (name, _) in reversed([*enumerate(columns)])}
        table = table.loc[:, ~table.columns.duplicated()]
        table.attrs["units"] = {name: stated for name, stated in units.items() if stated}
        return table

    def _proper(self, heading: str) -> str | None:
        return self._spellings.get(heading) or self._folded.get(fold_name(heading))

    def _named(self, headings: list[str]) -> list[tuple[str, str]]:
        """Each column's name and unit. Beside `Si`, `Si (g)` is another column."""
        exact, columns = [self._proper(heading) for heading in headings], []
        for heading, name in zip(headings, exact, strict=True):
            stem, unit = split_unit(heading)
            if not name and (bare := self._proper(stem)) and bare not in exact:
                columns.append((bare, unit))
            else:
                columns.append((name or heading, ""))
        return columns
