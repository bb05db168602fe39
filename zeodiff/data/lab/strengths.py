"""Columns that note how strong a weighed reagent was, such as `NaOH conc. (%)`."""

import math
import re
from collections.abc import Mapping

from zeodiff.chemistry.reagents.reagent import Reagent
from zeodiff.data.lab.bottles import is_water
from zeodiff.data.lab.columns import LabColumns
from zeodiff.data.lab.headings import ANALYSIS
from zeodiff.data.lab.labels import parse_term
from zeodiff.errors import InputError
from zeodiff.tables import numbers
from zeodiff.tables.cells import fold_name

_STRENGTH = re.compile(r"(?i)(?<![a-z])([ck]on[cz]\w*|assay|purity|strength|gehalt|molarity)\.?")
_PERCENT = re.compile(r"(?i)(?<![\d\s])[\s_(\[]*(wt\.?[ -]?)?%")  # and not the 25% of a name
_FILLER = re.compile(r"(?i)(?<![a-z])(of|in|sol(ution|n)?|aq|w/w)(?![a-z])|[(\[](m|mol/l)[)\]]")
_TOLERANCE = 0.03  # as for other values that repeat one another


def notes_a_strength(heading: str) -> bool:
    is_loose = _PERCENT.search(heading) and not re.search(r"\d ?(wt\.?[ -]?)?%", heading)
    return bool(_STRENGTH.search(heading) or is_loose)


class NotedStrengths:
    """Such a column may also mean a share of the gel, so it is compared and never applied."""

    def __init__(self, columns: LabColumns, rows: list[int]) -> None:
        names = [
            name
            for name in columns.unused
            if notes_a_strength(f"{name} {columns.headings[name].unit}")
            and not re.search(r"(?i)note|wash", name)
            and not ANALYSIS.search(f"{columns.headings[name].group} {name}")
        ]
        percent = dict.fromkeys(["%", "wt%"], 1.0)
        self._values = {n: numbers(columns.table, n, percent, rows, {}).to_dict() for n in names}
        order = list(columns.headings)
        self._left_of = dict(zip(order[1:], order, strict=False))
        self._labels = columns.masses

    def check(self, row: int, column: str, reagent: Reagent, osdas: Mapping[str, str]) -> None:
        """Refuse a row whose note on the mass in `column` is not the strength that was used."""
        if is_water(self._labels[column]):  # its percentage can only be a share of the gel
            return
        for name, values in self._values.items():
            noted = values[row]
            if noted > 0 and self._is_about(name, column, reagent, osdas):
                typed = (noted, 100 * noted)  # a spreadsheet keeps 25% as 0.25
                used = reagent.wt_percents
                if not any(math.isclose(a, b, rel_tol=_TOLERANCE) for a in typed for b in used):
                    raise InputError(
                        f"it is read as {reagent.composition}, but column {name} says {noted:g}. "
                        "Give each strength a column of its own, headed like NaOH 50% (g), and "
                        f"add the word note to the heading {name}"
                    )

    def _is_about(self, name: str, column: str, reagent: Reagent, osdas: Mapping[str, str]) -> bool:
        subject = _letters(_FILLER.sub("", _STRENGTH.sub("", _PERCENT.sub("", name))))
        if subject in ("", "wt"):
            return self._left_of.get(name) == column
        names = [self._labels[column], reagent.name, *reagent.formulas]
        for role, osda in osdas.items():
            if osda and reagent.organic and reagent.organic == _key(osda):
                names += [osda, role, f"O{role}", *(["template"] if role == "SDA" else [])]
        words = {_letters(word) for one in names for word in (one, *re.split(r"[\s()]", one))}
        return subject in words


def _key(osda: str) -> str:
    return next((species.organic for species in parse_term(osda) or {}), "") or osda


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", fold_name(text))
