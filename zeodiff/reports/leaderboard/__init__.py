"""The leaderboard as Markdown, LaTeX and CSV."""

from pathlib import Path

import pandas as pd

from zeodiff.reports.leaderboard.markup import latex, markdown
from zeodiff.reports.leaderboard.sections import sections
from zeodiff.storage.atomic import write_text
from zeodiff.tables import write_table

FILES = ("leaderboard.md", "leaderboard.tex", "leaderboard.csv")


def write_leaderboard(table: pd.DataFrame, folder: Path, clock: str) -> str:
    """Write FILES, and return the Markdown of the headline tables."""
    headline, rest = sections(table, clock)
    write_text(folder / FILES[0], markdown(headline + rest))
    write_text(folder / FILES[1], latex(headline + rest))
    write_table(table, folder / FILES[2])
    return markdown(headline)
