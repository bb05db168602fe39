from pathlib import Path
from typing import Annotated

import typer

from zeodiff.cli.bench_options import ShelfOption


def command(
    shelf: ShelfOption = None,
    out: Annotated[
        Path | None, typer.Option(help="Write the default shelf here (.csv or .xlsx), to edit.")
    ] = None,
) -> None:
    """List the reagents that weigh-outs use, check your own shelf, or get a copy to edit."""
    from zeodiff.chemistry.reagents.shelf import copy_default_shelf, read_shelf
    from zeodiff.errors import InputError

    if out and shelf:
        raise InputError("--out copies the default shelf; leave out --shelf.")
    if out:
        copy_default_shelf(out)
        print(f"Wrote {out}. Edit it to match your bottles, then pass it as --shelf.")
        return
    reagents = read_shelf(shelf)
    width = max(len(reagent.name) for reagent in reagents)
    for reagent in reagents:
        print(f"{reagent.name:{width}}  {reagent.composition}")
