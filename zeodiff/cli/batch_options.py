"""The options that the commands for many structures share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    import pandas as pd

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
IdOption = Annotated[
    str | None, Option("--id", help="The input's key that holds each id, such as pcod_id.")
]
DimensionsOption = Annotated[
    int | None, Option(help="Keep frameworks whose channels run in this many dimensions, 0 to 3.")
]
RingOption = Annotated[
    int | None, Option(help="Keep frameworks whose channels pass rings of this many T atoms.")
]
MinRingOption = Annotated[int | None, Option(help="As --ring, but wider rings pass too.")]
WhereOption = Annotated[
    list[str] | None,
    Option(
        help='Keep rows that meet a condition, as "largest_free_sphere >= 4.5". Can be repeated.'
    ),
]
OwnHullOption = Annotated[
    bool, Option("--own-hull", help="Also take the hull over your own set, and shortlist by it.")
]


def print_ranking(table: "pd.DataFrame", out: Path) -> None:
    from zeodiff.reports.screening.ranking import viewer_path
    from zeodiff.screening.ranking import Ranking

    print(Ranking(table, {}))
    print(f"\nWrote {out}")
    if viewer_path(out).exists():
        print(f"Wrote {viewer_path(out)}, which chemiscope.org opens")
