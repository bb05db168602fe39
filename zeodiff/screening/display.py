"""A result as a few sentences and short tables, for a terminal or a notebook."""

from abc import ABC, abstractmethod
from html import escape

import pandas as pd

from zeodiff.chemistry.framework import CHANNEL_RINGS
from zeodiff.screening.batch import failures
from zeodiff.screening.candidates import HULL, OWN_HULL, shortlist
from zeodiff.screening.selection import SELECTED_FROM

SHOWN_ROWS = 10
Section = tuple[str, pd.DataFrame | None]  # a sentence, and the table that it introduces

_RANKING_COLUMNS = {
    "id": "id",
    "score": "score",
    HULL: "hull, kJ/mol",
    OWN_HULL: "own hull",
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
_DESCRIPTION_COLUMNS = {
    "id": "id",
    "framework_density": "T/1000 Å³",
    "ring_sizes": "rings",
    "largest_included_sphere": "included, Å",
    "largest_free_sphere": "free, Å",
}
_STYLE = {"index": False, "float_format": "{:z.2f}".format}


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
    """A stored table may have lost any column but `id` and `score`."""
    scores = table["score"].dropna()
    counts = _passed(table) or f"Ranked {len(scores):,} of {len(table):,} structures."
    if scores.empty:
        return [(counts, None), *_failure_sections(table)]
    counts += f" Like known zeolites (score > 0): {(scores > 0).sum():,}."
    if "same_as" in table:
        counts += f" Already known: {table['same_as'].count():,}."
    if "duplicate_of" in table and (repeats := table["duplicate_of"].count()):
        counts += f" Duplicates of an earlier structure: {repeats:,}."
    if "trained_on" in table and (seen := table["trained_on"].sum()):
        counts += f" In the ranker's training set, so their scores are no test: {seen:,}."
    highest = _framework_rows(table.loc[scores.nlargest(SHOWN_ROWS).index], _RANKING_COLUMNS)
    sections: list[Section] = [(counts, None), ("Highest scores:", highest)]
    has_list = len(scores) > SHOWN_ROWS and {"shortlist", "volume_a3_si"} <= set(table)
    if has_list and len(best := shortlist(table, per_range=1)):
        heading = (
            "First on the short list, being new and nearest the hull in their range of volume:"
        )
        sections.append((heading, _framework_rows(best, _RANKING_COLUMNS)))
    return sections + _failure_sections(table)


def description_sections(table: pd.DataFrame) -> list[Section]:
    described = table[table["status"] == "ok"]
    counts = _passed(table) or f"Described {len(described):,} of {len(table):,} structures."
    counts += f" The first {SHOWN_ROWS}:" * (len(described) > SHOWN_ROWS)
    rows = _framework_rows(described.head(SHOWN_ROWS), _DESCRIPTION_COLUMNS) if len(table) else None
    return [(counts, rows), *_failure_sections(table)]


def energy_sections(table: pd.DataFrame) -> list[Section]:
    relaxed = table[table["status"] == "ok"]
    counts = f"Relaxed {len(relaxed):,} of {len(table):,} structures."
    if len(relaxed) > SHOWN_ROWS:
        counts += f" The first {SHOWN_ROWS}:"
    rows = relaxed.head(SHOWN_ROWS)[list(_ENERGY_COLUMNS)].rename(columns=_ENERGY_COLUMNS)
    return [(counts, rows), *_failure_sections(table)]


def _passed(table: pd.DataFrame) -> str:
    if SELECTED_FROM not in table.attrs:
        return ""
    total, failed = table.attrs[SELECTED_FROM]
    failures = f", and {failed:,} could not be measured" * (failed > 0)
    return f"{len(table):,} of {total:,} structures pass the filters{failures}."


def _failure_sections(table: pd.DataFrame) -> list[Section]:
    if "status" not in table or not (lines := failures(table)):
        return []
    heading = f"{(table['status'] != 'ok').sum():,} failed; see the status column:"
    return [("\n  ".join([heading, *lines]), None)]


def _framework_rows(table: pd.DataFrame, headings: dict[str, str]) -> pd.DataFrame:
    shown = table.filter(list(headings)).rename(columns=headings)
    if set(CHANNEL_RINGS) <= set(table):
        rings = table[list(CHANNEL_RINGS)].fillna(0).to_numpy(int)
        shown["channels"] = ["×".join(map(str, row[row > 0])) or "none" for row in rings]
    if {"same_as", "nearest_1"} <= set(table):
        nearest = table.filter(regex=r"^nearest_[123]$").fillna("").agg(" ".join, axis=1)
        shown["resembles"] = nearest.where(
            table["same_as"].isna(), table["same_as"].map("is {}".format)
        )
    return shown
