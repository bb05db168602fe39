"""A result as a few sentences and short tables, for a terminal or a notebook."""

from abc import ABC, abstractmethod
from html import escape

import pandas as pd

from zeodiff.screening.batch import failures
from zeodiff.screening.candidates import shortlist

SHOWN_ROWS = 10
Section = tuple[str, pd.DataFrame | None]  # a sentence, and the table that it introduces

_RANKING_COLUMNS = {
    "id": "id",
    "score": "score",
    "hull_distance_kj_mol_si": "hull, kJ/mol",
    "volume_a3_si": "Å³/Si",
    "house": "house",
    "si_fraction": "Si/T",
}
_ENERGY_COLUMNS = {
    "id": "id",
    "above_quartz_kj_mol_si": "above quartz, kJ/mol Si",
    "volume_a3_si": "Å³/Si",
    "geometry": "geometry",
}
_STYLE = {"index": False, "float_format": "{:.2f}".format}


class Displayed(ABC):
    @abstractmethod
    def _sections(self) -> list[Section]: ...

    def __repr__(self) -> str:
        return "\n\n".join(
            text if table is None else f"{text}\n{table.to_string(**_STYLE)}"
            for text, table in self._sections()
        )

    def _repr_html_(self) -> str:
        return "".join(
            f'<p style="white-space: pre-wrap">{escape(text)}</p>'
            + ("" if table is None else table.to_html(**_STYLE))
            for text, table in self._sections()
        )


def ranking_sections(table: pd.DataFrame) -> list[Section]:
    ranked = table.dropna(subset="score")
    counts = (
        f"Ranked {len(ranked):,} of {len(table):,} structures. {(ranked['score'] > 0).sum():,} "
        f"look like known zeolites (score > 0), and {ranked['same_as'].count():,} are known ones."
    )
    sections: list[Section] = [(counts, None)]
    if len(ranked):
        sections.append(("Highest scores:", _ranking_rows(ranked.head(SHOWN_ROWS))))
    if len(ranked) > SHOWN_ROWS and len(best := shortlist(ranked, per_range=1)):
        sections.append(("New, and nearest the hull in each range of volume:", _ranking_rows(best)))
    return sections + _failure_sections(table)


def energy_sections(table: pd.DataFrame) -> list[Section]:
    relaxed = table[table["status"] == "ok"]
    counts = f"Relaxed {len(relaxed):,} of {len(table):,} structures."
    if len(relaxed) > SHOWN_ROWS:
        counts += f" The first {SHOWN_ROWS}:"
    rows = relaxed.head(SHOWN_ROWS)[list(_ENERGY_COLUMNS)].rename(columns=_ENERGY_COLUMNS)
    return [(counts, rows), *_failure_sections(table)]


def _failure_sections(table: pd.DataFrame) -> list[Section]:
    heading = f"{(table['status'] != 'ok').sum():,} failed; see the status column:"
    return [("\n  ".join([heading, *lines]), None)] if (lines := failures(table)) else []


def _ranking_rows(table: pd.DataFrame) -> pd.DataFrame:
    shown = table[list(_RANKING_COLUMNS)].rename(columns=_RANKING_COLUMNS)
    nearest = table.filter(regex=r"^nearest_\d$").fillna("").agg(" ".join, axis=1)
    known = table["same_as"].map("is {}".format)
    return shown.assign(resembles=nearest.where(table["same_as"].isna(), known))
