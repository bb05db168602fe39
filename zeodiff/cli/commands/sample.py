from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from zeodiff.errors import InputError


def command(
    target: Annotated[str | None, Argument(help="A framework code or a structure file.")] = None,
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

    from zeodiff.planning.queries import locate, make_query, read_queries
    from zeodiff.tables.writer import check_table_output, csv_text, write_table

    asked = read_queries(queries) if queries else [make_query(str(target), str(osda))]
    if out:
        structures = [locate(query.typed_target, queries) for query in asked] if queries else []
        check_table_output(out, [target, queries, model, *structures])

    from zeodiff.planning.sampling import sample_queries  # torch, only once the input is good

    recipes = sample_queries(asked, n, model, seed)
    if out:
        write_table(recipes, out)
        print(f"Wrote {len(recipes):,} recipes to {out}")
    else:
        print(csv_text(recipes), end="")
