from pathlib import Path
from typing import Annotated

import typer

_ROWS_SHOWN = 30


def command(
    results: Annotated[Path, typer.Argument(help="Your syntheses: a CSV or a workbook.")],
    out: Annotated[
        Path | None,
        typer.Option(help="Write them in ZeoSyn's columns, for `zeodiff.train data.path=`."),
    ] = None,
    with_zeosyn: Annotated[
        bool, typer.Option("--with-zeosyn", help="Put ZeoSyn's routes in that file too.")
    ] = False,
) -> None:
    """Show how your lab's syntheses are read, and turn them into training routes."""
    import pandas as pd

    from zeodiff.chemistry.gel import GEL_COLUMNS
    from zeodiff.chemistry.names import osda_label
    from zeodiff.chemistry.oxides import number_text, oxide_formula
    from zeodiff.data.routes import as_sheet, read_routes, routes_of
    from zeodiff.data.syntheses import read_syntheses
    from zeodiff.errors import InputError
    from zeodiff.storage.datasets import ZEOSYN, data_path
    from zeodiff.tables.writer import check_table_output, write_table

    if with_zeosyn and not out:
        raise InputError("--with-zeosyn needs --out, the file to write.")
    zeosyn = [data_path(ZEOSYN)] if with_zeosyn else []
    if out:
        check_table_output(out, [results, *zeosyn])
    lab = read_syntheses(results)
    routes = routes_of(lab).table
    print(lab.report())
    for row, route in routes.head(_ROWS_SHOWN).iterrows():
        keys = {"SDA": route["osda"], "SDA2": route["osda2"], "SDA3": route["osda3"]}
        labels = {role: osda_label(key) or key for role, key in keys.items()}
        gel = oxide_formula(route[list(GEL_COLUMNS)].astype(float), labels)
        conditions = f"{number_text(route['temperature_C'])} °C, {number_text(route['time_h'])} h"
        print(f"row {row}: {route['framework']}, {conditions}, {gel}")
    if len(routes) > _ROWS_SHOWN:
        print(f"... and {len(routes) - _ROWS_SHOWN:,} more")
    if out:
        tables = [*(read_routes(path).table for path in zeosyn), routes]
        write_table(as_sheet(pd.concat(tables)), out)
        print(f"Wrote {sum(map(len, tables)):,} routes to {out}.")
