"""A lab's own syntheses, as routes like ZeoSyn's."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from zeodiff.chemistry.gel import CONDITIONS, GEL_COLUMNS
from zeodiff.chemistry.names import osda_name
from zeodiff.chemistry.oxides import is_phosphate
from zeodiff.data.lab.checks import check_columns, check_gels
from zeodiff.data.lab.columns import Amount, LabColumns, read_columns
from zeodiff.data.lab.equations import Statement
from zeodiff.data.lab.formulas import formula_statements
from zeodiff.data.lab.gels import OSDA_ROLES, lab_gel
from zeodiff.data.lab.headings import TEXT_ROLES
from zeodiff.data.lab.phases import framework_codes
from zeodiff.data.routes import Routes
from zeodiff.errors import InputError
from zeodiff.storage.cache import file_sha256
from zeodiff.tables import texts
from zeodiff.tables.cells import is_nothing, is_unknown

MAX_LAB_ROWS = 50_000
_MAX_FAULTS_SHOWN = 5
_OSDA_COLUMNS = dict(zip(OSDA_ROLES, ("osda", "osda2", "osda3"), strict=True))
_NONE = ("0", "0.0", "no", "without", "free", "kein", "keine", "keins", "ohne")

Result = TypeVar("Result")


@dataclass(frozen=True)
class LabResults:
    routes: Routes
    gel_columns: tuple[str, ...]
    ignored_columns: tuple[str, ...]

    def report(self) -> str:
        lines = [self.routes.report(), f"Gel read from: {', '.join(self.gel_columns)}"]
        gaps = self.routes.table[list(GEL_COLUMNS)].isna().sum()
        if gaps.any():
            counts = ", ".join(f"{name} in {rows}" for name, rows in gaps[gaps > 0].items())
            lines.append(f"Routes with no value, which is then not learnt or scored: {counts}")
        if self.ignored_columns:
            lines.append(f"Columns not used: {', '.join(self.ignored_columns)}")
        return "\n".join(lines)


def read_lab_results(path: str | Path) -> LabResults:
    """Read a CSV or workbook of oxides, atoms, ratios or written formulas.

    Syntheses that gave no zeolite are counted and left out. A row that cannot be read is an error.
    """
    columns = read_columns(path)
    if len(columns.table) > MAX_LAB_ROWS:
        raise InputError(f"{path} is over the limit of {MAX_LAB_ROWS:,} syntheses")
    check_columns(columns)
    typed = _typed_texts(columns)
    reasons = _reasons_to_leave_out(columns, typed, path)
    rows = [row for row in typed if not reasons[row]]
    left_out = Counter(filter(None, reasons.values()))
    if not rows:
        counts = "".join(f"; {count} left out as {why}" for why, count in left_out.items())
        raise InputError(f"{path} has no synthesis that gave a zeolite{counts}")
    conditions = {name: columns.condition_values(name, rows) for name in CONDITIONS}
    values = {name: columns.amount_values(name, rows).to_dict() for name in columns.amounts}

    def route(row: int) -> dict[str, Any]:
        statements = formula_statements(typed[row]["gel"]) if typed[row]["gel"] else []
        statements += [
            Statement(name, amount.top, amount.bottom, values[name][row])
            for name, amount in columns.amounts.items()
            if not np.isnan(values[name][row])
        ]
        if not statements:
            raise InputError("the gel is empty; repeat it in every row, or merge the cells")
        return _route(typed[row], statements)

    table = pd.DataFrame(list(_each_row(route, rows, path).values()), rows).assign(**conditions)
    table = table.astype({name: float if name in GEL_COLUMNS else object for name in table})
    check_gels(columns, table)
    # ZeoSyn's convention, which the models have learnt.
    table.loc[(table["F"] > 0) | is_phosphate(table), "OH"] = 0.0
    source = {"file": Path(path).name, "sha256": file_sha256(path), "routes": len(table)}
    routes = Routes(table, dict(left_out), source)
    return LabResults(routes, tuple(columns.gel_names), tuple(columns.unused))


def _each_row(
    read: Callable[[int], Result], rows: Iterable[int], path: str | Path
) -> dict[int, Result]:
    """The first few faults are raised together."""
    results, faults = {}, []
    for row in rows:
        try:
            results[row] = read(row)
        except InputError as error:
            faults.append(f"{path}, row {row}: {error}")
            if len(faults) == _MAX_FAULTS_SHOWN:
                break
    if faults:
        raise InputError("\n".join(faults))
    return results


def _typed_texts(columns: LabColumns) -> dict[int, dict[str, str]]:
    """By row, then by role."""
    by_role = {
        role: texts(columns.table, columns.texts.get(role, "")).map(
            lambda text: "" if is_nothing(text) or text.lower() in _NONE else text
        )
        for role in TEXT_ROLES
    }
    return pd.DataFrame(by_role, dtype=object).to_dict("index")


def _reasons_to_leave_out(
    columns: LabColumns, typed: dict[int, dict[str, str]], path: str | Path
) -> dict[int, str]:
    """Empty for a row to keep. Only those rows' numbers are then read."""
    table = columns.table
    is_note = table[[*columns.gel_names, *columns.conditions.values()]].isna().all(axis=1).to_dict()
    needed = [name for name, amount in columns.amounts.items() if not _may_be_unknown(amount)]
    needed += [
        columns.texts[role] for role in ("gel", *_OSDA_COLUMNS.values()) if role in columns.texts
    ]
    has_gap = table[needed].map(is_unknown).any(axis=1).to_dict()

    def reason(row: int) -> str:
        if is_note[row]:
            return "a note, with no gel, temperature or time"
        if typed[row]["id"].lower().startswith("example"):
            return "an example from the template"
        if not framework_codes(typed[row]["product"]):
            return "no zeolite as the main product"
        return "a part of the gel marked as unknown" if has_gap[row] else ""

    return _each_row(reason, typed, path)


def _may_be_unknown(amount: Amount) -> bool:
    """Routes can hold a gap for water and for a named OSDA's amount, and for nothing else."""
    return all(species.name in ("H2O", "OH", *OSDA_ROLES) for species in amount.top)


def _route(typed: dict[str, str], statements: list[Statement]) -> dict[str, Any]:
    gel = lab_gel(statements, [typed[column] for column in _OSDA_COLUMNS.values()])
    codes = [*framework_codes(typed["product"]), "", ""]
    route: dict[str, Any] = dict(
        zip(("framework", "framework2", "framework3"), codes, strict=False)
    )
    for role, column in _OSDA_COLUMNS.items():
        key = gel.osdas[role].key if role in gel.osdas else ""
        route |= {column: key, f"{column}_name": osda_name(key) or ""}
    route |= {name: typed[name] for name in ("doi", "precursors", "seed", "product")}
    return route | {"doi": typed["doi"].lower(), "year": ""} | gel.per_t
