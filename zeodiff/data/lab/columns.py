"""What each column of a lab's own table holds."""

import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from zeodiff.chemistry.gel import OTHER_METALS, PARAMETERS
from zeodiff.chemistry.oxides import OXIDES
from zeodiff.data.lab.labels import Term, parse_term
from zeodiff.data.routes import TEMPERATURE_UNITS_C, TIME_UNITS_H
from zeodiff.errors import InputError
from zeodiff.storage.table_numbers import Units
from zeodiff.storage.table_reader import fold_name
from zeodiff.storage.tables import numbers, read_table

# Where a table has several, the first wins: beside `product`, `framework` was only the aim.
TEXT_COLUMNS = {
    "product": ("product", "products", "phase", "phases", "result", "framework", "zeolite"),
    "osda": ("osda", "osda1", "osda name", "osda smiles", "smiles", "template", "SDA"),
    "osda2": ("osda2", "SDA2"),
    "osda3": ("osda3", "SDA3"),
    "gel": ("gel", "formula", "composition", "gel composition", "molar composition"),
    "id": ("id", "sample", "run", "experiment"),
    "doi": ("doi",),
    "precursors": ("precursors",),
    "seed": ("seed", "seeds"),
}
_COMMON = (*OXIDES.values(), *PARAMETERS[:10], "H2O", "Si", "Al", "SiO2/Al2O3", "H2O/Si")
_CONDITION = re.compile(
    r"""(?: (?:cryst[a-z]*\.?|synthesis) [ _] )?
    (?: (?P<temperature> temperature | temp\.? | (?-i:T) ) (?![a-z])
      | (?: time | duration | t ) (?![a-z])
      | (?= (?:days|hours)$ ) )
    [\s_/,(\[]* (?:in\ )? (?P<unit>[^)\]]*) [)\]]?""",
    re.IGNORECASE | re.VERBOSE,
)
_MOLAR = re.compile(r"(?i)[\s_,]*[(\[]?\b(?:in gel|gel|molar|mol/mol|moles|mol|ratio)\b[)\]]?")
_NOT_MOLAR = re.compile(r"(?i)(.+?)[\s_/,(\[]+(?:m?g|grams?|ml|mmol|wt\.? ?%|mol ?%)[)\]]?")
_NOT_METALS = ("SN", "NB", "IN", "AS")  # unless in an element's own case
_HOTTEST_PLAIN_C = 300


@dataclass
class LabColumns:
    table: pd.DataFrame
    texts: dict[str, str] = field(default_factory=dict)  # each role's heading
    conditions: dict[str, pd.Series] = field(default_factory=dict)
    amounts: dict[str, tuple[Term, Term | None, pd.Series]] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)


def read_columns(path: str | Path) -> LabColumns:
    known = [*(name for names in TEXT_COLUMNS.values() for name in names), *_COMMON]
    table = read_table(path, known=known)
    found = LabColumns(table)
    for role, names in TEXT_COLUMNS.items():
        for name in (name for name in names if name in table):
            # OSDA and SDA each head the name in some labs and the amount in others.
            if not (parse_term(name) and _holds_amounts(table, name, role in found.texts)):
                found.texts.setdefault(role, name)
    for heading in (name for name in table if name and name not in found.texts.values()):
        if condition := _condition(table, heading):
            if condition[0] in found.conditions:
                raise InputError(f"{path} has two columns for {condition[0]}; keep one")
            found.conditions[condition[0]] = condition[1]
        elif terms := _terms(heading):
            found.amounts[heading] = (*terms, numbers(table, heading))
        else:
            found.ignored.append(heading)
    _check(found, path)
    return found


def _holds_amounts(table: pd.DataFrame, heading: str, has_names: bool) -> bool:
    try:
        return bool(numbers(table, heading).notna().any()) or heading.startswith("SDA")
    except InputError:
        # A mistyped amount, unless nothing else could be the name.
        return heading.startswith("SDA") and has_names


def _condition(table: pd.DataFrame, heading: str) -> tuple[str, pd.Series] | None:
    text = unicodedata.normalize("NFKC", heading.replace("º", "°"))
    found = _CONDITION.fullmatch(text)
    if not found:
        return None
    unit = "h" if heading == "cryst_time" else fold_name(found["unit"])
    is_time = unit in TIME_UNITS_H if unit else not found["temperature"]
    units: Units = TIME_UNITS_H if is_time else TEMPERATURE_UNITS_C
    if unit and unit not in units:
        return None
    values = numbers(table, heading, units)
    bare = numbers(table, heading, dict.fromkeys(units, np.nan)).notna()
    if unit:
        convert = units[unit]
        values[bare] = values[bare].map(convert) if callable(convert) else values[bare] * convert
    elif (doubtful := bare & (is_time | (values > _HOTTEST_PLAIN_C))).any():
        choices = "hours or days; use time_h or time_d" if is_time else "°C or K; say which"
        row = doubtful.idxmax()
        place = f"{table.attrs['path']}, row {row}, column {heading}"
        raise InputError(f"{place}: {values[row]:g} could be {choices}")
    return "time_h" if is_time else "temperature_C", values


def _terms(heading: str) -> tuple[Term, Term | None] | None:
    sides = re.split(r"[/:]", _MOLAR.sub("", unicodedata.normalize("NFKC", heading)))
    if len(sides) == 1 and heading.upper() in _NOT_METALS and heading not in OTHER_METALS:
        return None
    top, *bottom = terms = [parse_term(side) for side in sides]
    return (top, bottom[0] if bottom else None) if top and all(terms) and len(terms) < 3 else None


def _check(found: LabColumns, path: str | Path) -> None:
    for heading in found.ignored:
        # Beside a gel in moles, masses are only the lab's record of its weigh-out.
        is_mass = (weighed := _NOT_MOLAR.fullmatch(heading)) and parse_term(weighed[1])
        if is_mass and not found.amounts and "gel" not in found.texts:
            raise InputError(f"{path}, column {heading}: give the gel in moles or molar ratios")
    species = [species for top, _, _ in found.amounts.values() for species in top]
    names_osda = any(one.organic and not one.brings for one in species)
    wanted = {
        "the product": "product" in found.texts,
        "the gel": bool(found.amounts) or "gel" in found.texts,
        # Or an OSDA under a heading that we don't know would pass for none.
        "the osda (write none for none)": names_osda or bool(found.texts.keys() & {"osda", "gel"}),
        "temperature_C": "temperature_C" in found.conditions,
        "time_h": "time_h" in found.conditions,
    }
    if missing := [name for name, present in wanted.items() if not present]:
        raise InputError(
            f"{path} has no column for {' or '.join(missing)}. "
            "`zeodiff lab-template` writes a table to start from."
        )
