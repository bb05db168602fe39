"""A table as Markdown."""

import re
from typing import Any

import pandas as pd


def markdown_table(table: pd.DataFrame) -> str:
    """The first column names the rows, maybe in a user's words, so all of its markup is escaped.

    Other cells are figures, and may use emphasis. Floats get three decimals.
    """
    lines = [[_cell(title) for title in table.columns], ["---", *["--:"] * (table.shape[1] - 1)]]
    for name, *figures in table.itertuples(index=False):
        lines.append([_cell(name, r"[\\`*_<>|&~$\[\]]"), *map(_cell, figures)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(value: Any, escaped: str = r"[<|]") -> str:
    if pd.isna(value):
        return ""
    return re.sub(escaped, r"\\\g<0>", f"{value:.3f}" if isinstance(value, float) else str(value))
