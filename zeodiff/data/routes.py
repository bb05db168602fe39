"""Published routes, from a workbook or CSV in ZeoSyn's columns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from zeodiff.chemistry.codes import canonical_code
from zeodiff.chemistry.gel import COMPONENTS, ELEMENTS, T_ATOMS, per_t_atom
from zeodiff.chemistry.osda import osda_key
from zeodiff.chemistry.oxides import OXIDES
from zeodiff.errors import InputError
from zeodiff.storage.cache import file_sha256
from zeodiff.tables import numbers, read_table, texts
from zeodiff.tables.cells import is_nothing, is_unknown
from zeodiff.tables.typed_numbers import Units, stated_units

SYSTEM = ["framework", "osda"]
TIME_UNITS_H: Units = {
    **dict.fromkeys(["min", "mins", "minutes"], 1 / 60),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours", "std"], 1.0),
    **dict.fromkeys(["d", "day", "days", "tag", "tage"], 24.0),
    **dict.fromkeys(["weeks", "week", "wk", "wks", "w"], 168.0),
}
TEMPERATURE_UNITS_C: Units = {
    **dict.fromkeys(["°c", "c", "°", "degc", "oc"], 1.0),
    "k": lambda kelvin: kelvin - 273.15,
}
CONDITION_UNITS = {"temperature_C": TEMPERATURE_UNITS_C, "time_h": TIME_UNITS_H}
AMOUNT_UNITS_MOL = {"mol": 1.0, "moles": 1.0, "mmol": 1e-3, "μmol": 1e-6, "umol": 1e-6}
_SHEET_NAMES = {name: name for name in COMPONENTS} | {"SDA": "sda1", "SDA2": "sda2", "SDA3": "sda3"}
_NEEDED = (*ELEMENTS, "F")  # an unknown amount of water or OSDA is masked instead
_OSDA_SLOTS = (("osda", "SDA", "osda1"), ("osda2", "SDA2", "osda2"), ("osda3", "SDA3", "osda3"))
_TEXTS = {"doi": "doi", "precursors": "precursors", "seed": "Seed_type", "product": "product1"}
_REQUIRED = ("Code1", "osda1 smiles", "cryst_temp", "cryst_time")
_KNOWN = (
    *_SHEET_NAMES.values(),
    *_TEXTS.values(),
    *("osda1", "osda2", "osda3", "osda2 smiles", "osda3 smiles", "Code2", "Code3", "year"),
)
# These would be passed over, and HF taken for hafnium.
_NOT_ATOMS = {oxide: element for element, oxide in OXIDES.items()}
_NOT_ATOMS |= {"HF": "F", "NH4F": "F", "NaOH": "Na", "KOH": "K"}
# With this much organic, it is the solvent (an ionic liquid, mostly), and no water is credible.
_BULK_ORGANIC_PER_T = 2.0


@dataclass(frozen=True)
class Routes:
    """`table` is a gel table, indexed by the file's row number, with these text columns too.

    framework, framework2, framework3 (further phases); osda, osda2, osda3 (keys), each with its
    `_name`; doi, precursors, seed, product, year. Text that is not there is "".
    """

    table: pd.DataFrame
    left_out: dict[str, int]
    source: dict[str, Any]

    def report(self) -> str:
        reasons = "".join(f"\n  {count:>6,}  {why}" for why, count in self.left_out.items())
        total = sum(self.left_out.values())
        return (
            f"{self.source['file']}: {len(self.table):,} routes, {total:,} rows left out{reasons}"
        )


def read_routes(path: str | Path) -> Routes:
    sheet = read_table(path, _REQUIRED, (*_NOT_ATOMS, *_KNOWN))
    sheet = sheet[sheet.filter(items=[*_REQUIRED, *_KNOWN]).notna().any(axis=1)]  # spacer rows
    codes = _text(sheet, "Code1")
    amounts = _amounts(sheet)
    amounts["temperature_C"] = numbers(sheet, "cryst_temp", TEMPERATURE_UNITS_C)
    amounts["time_h"] = numbers(sheet, "cryst_time", TIME_UNITS_H)
    gels, labels = per_t_atom(amounts), _labels(sheet)

    unreadable = labels[["osda", "osda2", "osda3"]].isna().any(axis=1)
    labels = labels.fillna("")
    faults = {
        "no product code (a failed synthesis)": codes == "",
        "an intergrowth": codes.str.contains("/"),
        "a product that is not a known framework code": labels["framework"] == "",
        "a negative or infinite number": ((amounts < 0) | np.isinf(amounts)).any(axis=1),
        "an amount marked as unknown": sheet.filter(items=_NEEDED).map(is_unknown).any(axis=1),
        "no T atom": amounts.filter(items=T_ATOMS).sum(axis=1) == 0,
        "an OSDA whose SMILES cannot be read": unreadable,
        "an OSDA without a SMILES": (labels["osda"] == "")
        & ((labels["osda_name"] != "") | (gels["SDA"] > 0)),
    }
    keep, left_out = pd.Series(True, index=sheet.index), {}
    for reason, faulty in faults.items():
        if count := int((keep & faulty).sum()):
            left_out[reason] = count
        keep &= ~faulty

    table = pd.concat([labels, _without_unreported(gels, labels)], axis=1)[keep]
    source = {"file": Path(path).name, "sha256": file_sha256(path), "routes": len(table)}
    routes = Routes(table, left_out, source)
    if table.empty:
        raise InputError(f"no usable route in {routes.report()}")
    return routes


def _amounts(sheet: pd.DataFrame) -> pd.DataFrame:
    path, amounts = sheet.attrs["path"], {}
    for name, typed in _SHEET_NAMES.items():
        if typed in sheet:
            units = AMOUNT_UNITS_MOL if stated_units(sheet, typed) else None
            amounts[name] = numbers(sheet, typed, units).fillna(0.0)
    given = {_SHEET_NAMES[name] for name, values in amounts.items() if values.any()}
    is_scaled = any(AMOUNT_UNITS_MOL.get(u, 1) != 1 for c in given for u in stated_units(sheet, c))
    if is_scaled and (bare := sorted(c for c in given if not stated_units(sheet, c))):
        raise InputError(f"{path}, column {bare[0]}: it has no unit, and others are not in mol")
    for label, atom in _NOT_ATOMS.items():
        if label in sheet and atom not in given and numbers(sheet, label).any():
            raise InputError(
                f"{path}, column {label}: routes count atoms, under the heading {atom}. "
                "`zeodiff lab-read --out` converts a table of oxides and compounds"
            )
    return pd.DataFrame(amounts, index=sheet.index)


def _text(sheet: pd.DataFrame, column: str) -> pd.Series:
    typed = texts(sheet, column).map(lambda text: text.removesuffix(".0"))  # 0.0, or 2019.0
    return typed.mask(typed.map(is_nothing).astype(bool) | (typed == "0"), "").astype(str)


def _key_or_none(smiles: str) -> str | None:
    try:
        return osda_key(smiles.strip("{}"))  # the sheet has a few in braces
    except InputError:
        return None


def _labels(sheet: pd.DataFrame) -> pd.DataFrame:
    labels = {}
    for name, column in (("framework", "Code1"), ("framework2", "Code2"), ("framework3", "Code3")):
        codes = _text(sheet, column)
        labels[name] = codes.map(
            {code: canonical_code(code.rstrip(".")) or "" for code in codes.unique()}
        )
    for name, _, column in _OSDA_SLOTS:
        smiles = _text(sheet, f"{column} smiles")
        labels[name] = smiles.map({typed: _key_or_none(typed) for typed in smiles.unique()})
        labels[f"{name}_name"] = _text(sheet, column)
    labels |= {name: _text(sheet, column) for name, column in {**_TEXTS, "year": "year"}.items()}
    labels["doi"] = labels["doi"].str.lower()
    return pd.DataFrame(labels, index=sheet.index).astype("object")


def _without_unreported(gels: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """The sheet writes 0 for many values that a paper did not give."""
    gels = gels.copy()
    organic = gels[["SDA", "SDA2", "SDA3"]].sum(axis=1)
    waterless = (gels["solvent"] > 0) | (organic >= _BULK_ORGANIC_PER_T)
    gels.loc[(gels["H2O"] == 0) & ~waterless, "H2O"] = np.nan
    for condition in ("temperature_C", "time_h"):
        gels.loc[gels[condition] == 0, condition] = np.nan
    for name, amount, _ in _OSDA_SLOTS:
        named = (labels[name] != "") | (labels[f"{name}_name"] != "")
        gels.loc[named & (gels[amount] == 0), amount] = np.nan
    return gels


def as_sheet(routes: pd.DataFrame) -> pd.DataFrame:
    """Routes in ZeoSyn's columns again, which `read_routes` reads back."""
    names = _SHEET_NAMES | _TEXTS | {"temperature_C": "cryst_temp", "time_h": "cryst_time"}
    names |= {"framework": "Code1", "framework2": "Code2", "framework3": "Code3"}
    for name, _, column in _OSDA_SLOTS:
        names |= {name: f"{column} smiles", f"{name}_name": column}
    return routes.rename(columns=names).fillna(dict.fromkeys(_SHEET_NAMES.values(), 0.0))


def with_corrected_codes(routes: pd.DataFrame) -> pd.DataFrame:
    """Refile products that ZeoSyn lists under the wrong framework.

    For advice to a chemist. Benchmarks keep the sheet's codes, to stay comparable with others'.
    """
    refiled = routes["product"].str.casefold().map({"alpo-5": "AFI", "silicalite-2": "MEL"})
    return routes.assign(framework=refiled.where(refiled.notna(), routes["framework"]))
