"""Pieces of HTML for results in a notebook. All text is escaped."""

from collections.abc import Iterable
from html import escape

import pandas as pd


def heading_html(text: str) -> str:
    return f"<p><b>{escape(text)}</b></p>"


def table_html(table: pd.DataFrame) -> str:
    return table.to_html(index=False, na_rep="", float_format="{:g}".format, justify="left")


def list_html(lines: Iterable[object]) -> str:
    return f"<ul>{''.join(f'<li>{escape(str(line))}</li>' for line in lines)}</ul>"
