"""A table for a lab to fill in, in whichever way it writes its gels."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from zeodiff.errors import InputError
from zeodiff.tables.cells import as_text, fold_name
from zeodiff.tables.writer import write_table_to_edit

_EXAMPLES: dict[str, list] = {
    "id": ["example 1", "example 2", "example 3", "example 4"],
    "product": ["SSZ-13", "SAPO-34", "*BEA", "amorphous"],
    "osda": ["TMAdaOH", "triethylamine", "CC[N+](CC)(CC)CC", "none"],
    "temperature_C": [160, 200, 140, 100],
    "time_h": [96, 24, 72, 48],
}
STYLES: dict[str, dict[str, list]] = {
    "oxides": {
        "SiO2": [1, 0.5, 1, 10],
        "Al2O3": [0.025, 1, None, 1],
        "P2O5": [None, 1, None, None],
        "Na2O": [0.1, None, None, 2],
        "SDA": [0.2, 3, 0.5, None],
        "HF": [None, None, 0.5, None],
        "H2O": [40, 50, 7, 200],
    },
    "atoms": {
        "Si": [1, 0.5, 1, 10],
        "Al": [0.05, 2, None, 2],
        "P": [None, 2, None, None],
        "Na": [0.2, None, None, 4],
        "SDA": [0.2, 3, 0.5, None],
        "F": [None, None, 0.5, None],
        "H2O": [40, 50, 7, 200],
    },
    "ratios": {
        "Si/Al": [20, 0.25, None, 5],
        "Al/P": [None, 1, None, None],
        "Na/Si": [0.2, None, None, 0.4],
        "SDA/Si": [0.2, 6, 0.5, None],
        "F/Si": [None, None, 0.5, None],
        "H2O/Si": [40, 100, 7, 20],
    },
}


def write_template(path: str | Path, style: str = "oxides") -> None:
    """The same four invented syntheses in each style. An existing file is kept."""
    if style not in STYLES:
        raise InputError(f"the style is {style!r}; choose from {', '.join(STYLES)}")
    notes = {name: [""] * 4 for name in ("precursors", "seed", "notes")}
    write_table_to_edit(pd.DataFrame(_EXAMPLES | STYLES[style] | notes, dtype=object), path)


def is_example(cells: Mapping[str, object]) -> bool:
    """Whether a row, by heading, is one of the template's as it was written."""
    typed = {fold_name(name): as_text(cell).casefold() for name, cell in cells.items()}
    if typed.get("id") not in _EXAMPLES["id"]:
        return False
    place = _EXAMPLES["id"].index(typed["id"])
    style = max(STYLES.values(), key=lambda style: sum(fold_name(n) in typed for n in style))
    return all(
        _is_same(typed[fold_name(name)], values[place])
        for name, values in (_EXAMPLES | style).items()
        if fold_name(name) in typed
    )


def _is_same(typed: str, value: object) -> bool:
    try:
        return float(typed.replace(",", ".") or 0) == (value or 0)
    except ValueError:
        return typed == as_text(value).casefold()
