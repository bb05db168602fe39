import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from zeodiff.errors import InputError


def command(
    target: Annotated[
        str | None, Argument(help="A framework code, a material or a structure file.")
    ] = None,
    osda: Annotated[str | None, Option(help="A SMILES, a common name, or 'none'.")] = None,
    queries: Annotated[
        Path | None, Option(help="A table with columns framework and osda, in place of a target.")
    ] = None,
    n: Annotated[int, Option("-n", help="Draws for each query.")] = 1000,
    out: Annotated[
        Path | None, Option(help="A .csv, .tsv, .json or .xlsx file. Without it, CSV is printed.")
    ] = None,
    model: Annotated[Path | None, Option(help="A model file, in place of the shipped one.")] = None,
    seed: Annotated[int | None, Option(help="Makes the draws repeatable.")] = None,
) -> None:
    """Draw independent recipes for a framework and an OSDA."""
    if (target is None) == (queries is None) or (queries and osda is not None):
        raise InputError("give a target with --osda, or else --queries FILE")
    if target is not None and osda is None:
        raise InputError(
            "give --osda with a SMILES or a name, or --osda none for a gel without one"
        )

    from zeodiff.chemistry.target import find_target
    from zeodiff.planning.queries import read_targets
    from zeodiff.tables.writer import check_table_output, write_csv_parts, write_table_parts

    asked = read_targets(queries) if queries else [(find_target(str(target)), str(osda))]
    if out:
        structures = [found.framework.path for found, _ in asked]
        check_table_output(out, [queries, model, *structures], rows=n * len(asked))

    from zeodiff.planning.sampling import stream_samples  # torch, only once the input is good

    parts = stream_samples(asked, n, model, seed)
    if out:
        write_table_parts(parts, out)
        print(f"Wrote {n * len(asked):,} recipes to {out}")
    else:
        write_csv_parts(parts, sys.stdout)
