"""The options of every command that weighs out a gel."""

from pathlib import Path
from typing import Annotated

import typer

ShelfOption = Annotated[
    Path | None,
    typer.Option("--shelf", help="Your own table of reagents. `zeodiff shelf --out` starts one."),
]
ReagentOption = Annotated[
    list[str] | None,
    typer.Option(
        "--reagent",
        metavar="NAME",
        help="A reagent to use, with its strength if that differs: NH4F, TPABr, 'fumed silica', "
        "TMAdaOH=20%. Repeat for more.",
    ),
]
BatchOption = Annotated[
    float | None, typer.Option("--batch-g", help="Grams of finished gel to weigh out.")
]
LinerOption = Annotated[
    float | None,
    typer.Option("--liner-ml", help="Volume of the liner, to be filled to 60%.  [default: 23]"),
]
