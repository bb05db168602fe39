"""The options that `rank` and `relax` share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

InputsArgument = Annotated[
    list[Path],
    Argument(help="Structure files, ASE databases, folders of them, or codes."),
]
OutOption = Annotated[Path, Option(help="The table: .csv, .tsv, .json or .xlsx.")]
WorkersOption = Annotated[
    int | None, Option(min=1, help="Processes on this machine.", show_default="all cores")
]
SchedulerOption = Annotated[
    str | None, Option(help="A Dask scheduler's address, as tcp://HOST:8786.")
]
SeedOption = Annotated[int, Option(help="Has no effect: nothing here is random.")]
QuietOption = Annotated[bool, Option("--quiet", help="No progress bar or summary.")]
