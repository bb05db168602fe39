"""A lab's own syntheses, as routes like ZeoSyn's."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from zeodiff.chemistry.codes import canonical_code, similar_codes
from zeodiff.chemistry.gel import GEL_COLUMNS
from zeodiff.chemistry.names import find_material, osda_name, similar_materials
from zeodiff.chemistry.oxides import is_phosphate
from zeodiff.data.lab.columns import TEXT_COLUMNS, LabColumns, read_columns
from zeodiff.data.lab.equations import Statement
from zeodiff.data.lab.gels import OSDA_ROLES, formula_statements, lab_gel
from zeodiff.data.routes import Routes
from zeodiff.errors import InputError
from zeodiff.storage.cache import file_sha256

MAX_LAB_ROWS = 50_000
_MAX_FAULTS_SHOWN = 5
_OSDA_COLUMNS = dict(zip(OSDA_ROLES, ("osda", "osda2", "osda3"), strict=True))
_BLANKS = ("", "-", "–", "—", "0", "0.0", "n/a", "na", "no", "none")
_NO_ZEOLITE = re.compile(
    r"(?i)am(orph\w*)?\.?|fail\w*|dense\b.*|layer\w*\b.*|lamellar|unknown\b.*|unidentified\b.*|\?+"
    r"|no (solid|product|crystals)|gel|clear\b.*|(α-)?quartz|cristobalite|tridymite|berlinite"
    r"|magadiite|kenyaite|boehmite|geo2|impurit\w+"
)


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
    routes, left_out, faults = {}, Counter[str](), []
    for row in columns.table.index:
        texts = {role: _text(columns, role, row) for role in TEXT_COLUMNS}
        try:
            phases = _phases(texts["product"])
            if texts["id"].lower().startswith("example"):
                left_out["an example from the template"] += 1
            elif not phases:
                left_out["no zeolite as the main product"] += 1
            else:
                routes[row] = _route(columns, row, texts, phases)
        except InputError as error:
            faults.append(f"{path}, row {row}: {error}")
            if len(faults) == _MAX_FAULTS_SHOWN:
                break
    if faults:
        raise InputError("\n".join(faults))
    if not routes:
        reasons = "".join(f"; {count} left out as {why}" for why, count in left_out.items())
        raise InputError(f"{path} has no synthesis that gave a zeolite{reasons}")
    table = pd.DataFrame.from_dict(routes, orient="index")
    table = table.astype({name: float if name in GEL_COLUMNS else object for name in table})
    # ZeoSyn's convention, which the models have learnt.
    table.loc[(table["F"] > 0) | is_phosphate(table), "OH"] = 0.0
    source = {"file": Path(path).name, "sha256": file_sha256(path), "routes": len(table)}
    used = [*columns.amounts, *([columns.texts["gel"]] if "gel" in columns.texts else [])]
    return LabResults(Routes(table, dict(left_out), source), tuple(used), tuple(columns.ignored))


def _text(columns: LabColumns, role: str, row: int) -> str:
    cell = columns.table.at[row, columns.texts[role]] if role in columns.texts else None
    return "" if cell is None or str(cell).lower() in _BLANKS else str(cell)


def _phases(product: str) -> list[str]:
    """The codes in such as "SSZ-13 + MOR (trace)". Empty unless the first phase is a zeolite."""
    names = [name.strip() for name in re.split(r"[+,;&]", re.sub(r"\s\(.*?\)", "", product))]
    codes = []
    for name in names:
        material = find_material(name) if name else None
        code = material.framework if material else canonical_code(name)
        is_intergrowth = "/" in name and all(map(canonical_code, name.split("/")))
        if code:
            codes.append(code)
        elif not codes and (not name or is_intergrowth or _NO_ZEOLITE.fullmatch(name)):
            return []
        elif not codes:
            near = [*similar_materials(name), *similar_codes(name)][:3]
            raise InputError(
                f"the product {name[:40]!r} is no known framework or material"
                + (f" (did you mean {' or '.join(near)}?)" if near else "")
                + "; write amorphous, dense or unknown where there was no zeolite"
            )
    return codes


def _route(
    columns: LabColumns, row: int, texts: dict[str, str], phases: list[str]
) -> dict[str, Any]:
    statements = formula_statements(texts["gel"]) + [
        Statement(heading, top, bottom, values[row])
        for heading, (top, bottom, values) in columns.amounts.items()
        if not np.isnan(values[row])
    ]
    gel = lab_gel(statements, [texts[column] for column in _OSDA_COLUMNS.values()])
    conditions = {name: values[row] for name, values in columns.conditions.items()}
    for name, value in conditions.items():
        if value <= 0 or np.isinf(value):
            raise InputError(f"{name} cannot be {value:g}; leave it empty if it is not known")
    route: dict[str, Any] = dict(
        zip(("framework", "framework2", "framework3"), [*phases, "", ""], strict=False)
    )
    for role, column in _OSDA_COLUMNS.items():
        key = gel.osdas[role].key if role in gel.osdas else ""
        route |= {column: key, f"{column}_name": osda_name(key) or ""}
    route |= {name: texts[name] for name in ("doi", "precursors", "seed", "product")}
    route |= {"doi": texts["doi"].lower(), "year": ""}
    return route | gel.per_t | {name: conditions[name] for name in ("temperature_C", "time_h")}
