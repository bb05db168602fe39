from pathlib import Path
from typing import Annotated

import typer

from zeodiff.cli import batch_options as batch


def command(
    inputs: batch.InputsArgument,
    out: batch.OutOption = Path("ranking.csv"),
    model: Annotated[
        Path | None, typer.Option(help="A ranker from python -m zeodiff.fit_ranker.")
    ] = None,
    viewer_structures: Annotated[
        int,
        typer.Option(
            min=0, max=20_000, help="How many of the best go in the chemiscope file; 0 for no file."
        ),
    ] = 500,
    workers: batch.WorkersOption = None,
    scheduler: batch.SchedulerOption = None,
    seed: batch.SeedOption = 0,
    quiet: batch.QuietOption = False,
) -> None:
    """Rank frameworks by how much they look like zeolites that have been made.

    After an interruption, the same command goes on where it stopped.
    """
    from zeodiff.reports.screening.ranking import viewer_path, write_ranking
    from zeodiff.screening.ranking import Ranking

    table = write_ranking(
        inputs,
        out,
        model=model,
        viewer_structures=viewer_structures,
        workers=workers,
        scheduler=scheduler,
        progress=not quiet,
    )
    if not quiet:
        print(Ranking(table, {}))
        print(f"\nWrote {out}")
        if viewer_structures:
            print(f"Wrote {viewer_path(out)}, which chemiscope.org opens")
