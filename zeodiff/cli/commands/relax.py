from pathlib import Path
from typing import Annotated

import typer

from zeodiff.cli import batch_options as batch
from zeodiff.errors import InputError


def command(
    inputs: batch.InputsArgument,
    out: batch.OutOption = Path("energies.csv"),
    shells_only: Annotated[
        bool, typer.Option("--shells-only", help="Keep the geometry: relax the oxygen shells only.")
    ] = False,
    constant_volume: Annotated[
        bool, typer.Option("--constant-volume", help="Keep the cell: relax the atoms only.")
    ] = False,
    structures: Annotated[
        Path | None, typer.Option(help="Also write the relaxed cells to this .extxyz file.")
    ] = None,
    workers: batch.WorkersOption = None,
    scheduler: batch.SchedulerOption = None,
    seed: batch.SeedOption = 0,
    quiet: batch.QuietOption = False,
) -> None:
    """Relax frameworks as pure silica with the SLC potential, and give their energies.

    After an interruption, the same command goes on where it stopped.
    """
    from zeodiff.screening.slc.table import relax_files

    if shells_only and constant_volume:
        raise InputError("choose one of --shells-only and --constant-volume")
    table = relax_files(
        inputs,
        out,
        mode="shells" if shells_only else "volume" if constant_volume else "pressure",
        structures=structures,
        workers=workers,
        scheduler=scheduler,
        progress=not quiet,
    )
    if not quiet:
        counts = [f"{n} {geometry}" for geometry, n in table["geometry"].value_counts().items()]
        failed = (table["status"] != "ok").sum()
        print(f"Wrote {out}: {', '.join(counts)}, {failed} failed")
