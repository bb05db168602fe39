"""Lines of separated text whose cells no longer stand under their headings."""

import re
from itertools import pairwise

from zeodiff.errors import InputError
from zeodiff.tables.cells import starts_as_number
from zeodiff.tables.files import Row

QUOTE_ADVICE = 'A lone " opens a quotation; in place of a ditto mark, repeat the text'
COMMA_ADVICE = "Quote any cell that holds the separator, such as a decimal comma"
_FREE_TEXT = re.compile(r"(?i)(notes?|comments?|remarks?|precursors|operator|bemerkung\w*)")


class ShortRows(dict[int, int]):
    """How many cells each row has, if it ends before the header does."""

    def __deepcopy__(self, memo: object) -> "ShortRows":
        return self  # pandas copies a table's attrs at every step


class LineChecks:
    """Sees a file's rows one by one, and refuses the first that is out of line."""

    def __init__(self, path: str, headings: list[str], separator: str) -> None:
        self._path, self._headings, self._separator = path, headings, separator
        self._widths = set[int]()
        self._overlong: tuple[int, int] | None = None
        self._last = 0
        self._suspects: dict[int, int] = {}  # the width of each row that may hold a split 0,2
        self.short_rows = ShortRows()

    def check_quotes(self, number: int, row: Row) -> None:
        """Two stray quotation marks make one cell of all that lies between them."""
        gaps = len(self._headings) - 1
        for cell in row:
            if breaks := cell.count("\n"):
                marks = cell.count(self._separator)
                is_ditto = cell.lstrip(" ")[0] in (self._separator, "\n") and marks > 0
                is_swallowed = is_ditto or (gaps > 2 and marks == gaps * breaks)
            else:
                is_swallowed = len(row) <= gaps and cell.strip() == self._separator
            if is_swallowed:
                raise self._refusal(number, f"a cell has swallowed others. {QUOTE_ADVICE}")

    def check_width(self, number: int, cells: Row) -> None:
        width, self._last = len(self._headings), number
        self._widths.add(max(len(cells), width))
        spills = any(cell is not None for cell in cells[width:])
        if len(cells) > width and (spills or self._may_hold_split_number(cells)):
            self._overlong = self._overlong or (number, len(cells))
            # Empty cells past the header are harmless only if every row has them.
            spills |= "0" in cells and not any("." in (cell or "") for cell in cells)
        if self._overlong and (spills or len(self._widths) > 1):
            row, count = self._overlong
            raise self._refusal(row, f"{count} cells under a header of {width}. {COMMA_ADVICE}")
        last = max(place for place, cell in enumerate(cells) if cell is not None)
        if (
            last < width
            and _FREE_TEXT.fullmatch(self._headings[last])
            and re.fullmatch(r"[\d.]+", cells[last])
            and self._may_hold_split_number(cells)
        ):
            raise self._refusal(
                number,
                f"the number {cells[last]} stands under {self._headings[last]}, as if the row "
                f"had shifted. {COMMA_ADVICE}, or put a word beside that number",
            )
        if self._separator == "," and starts_as_number(cells[-1]) and _has_split_fraction(cells):
            self._suspects[number] = len(cells)
        if len(cells) < width and any(map(starts_as_number, cells[1:])):
            self.short_rows[number] = len(cells)

    def check_end(self, text: str, rows: int) -> None:
        """A file that was cut off ends in the middle of its only short line.

        Where lines leave off their empty cells, a split number makes its own the longest.
        """
        others = [n for row, n in self.short_rows.items() if row not in self._suspects]
        if others and len(others) + len(self._suspects) == rows:
            usual = max(others)
            if row := next((row for row, n in self._suspects.items() if n > usual), None):
                raise self._refusal(row, f"it has more cells than the other rows. {COMMA_ADVICE}")
        if rows > 1 and list(self.short_rows) == [self._last] and text[-1] not in "\r\n":
            raise self._refusal(self._last, cut_short(self.short_rows[self._last]))

    def _may_hold_split_number(self, cells: Row) -> bool:
        return self._separator == "," and any(
            a and b and (a + b).isdigit() for a, b in pairwise(cells)
        )

    def _refusal(self, number: int, problem: str) -> InputError:
        return InputError(f"{self._path}, row {number}: {problem}")


def _has_split_fraction(cells: Row) -> bool:
    return any(a == "0" and b and b.isdigit() and b.strip("0") for a, b in pairwise(cells))


def cut_short(cells: int) -> str:
    return (
        f"the line ends after {cells} cells, short of the header. If it was not cut off, "
        "give it a separator for each empty cell"
    )
