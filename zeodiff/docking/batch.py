"""Dock a list of pairs carefully, on all cores, and go on after an interruption."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from zeodiff.chemistry.geometries import geometry_key
from zeodiff.chemistry.target import Target, TargetLike, find_target
from zeodiff.docking.dock import dock
from zeodiff.docking.result import TABLE_COLUMNS
from zeodiff.docking.table import VERSION
from zeodiff.errors import InputError
from zeodiff.parallel.journal import journal_for
from zeodiff.parallel.runner import run_jobs
from zeodiff.tables.writer import check_table_output, write_table

_FEW_PAIRS = 20  # these take less time than starting worker processes does


def dock_pairs(
    pairs: Sequence[tuple[TargetLike, str]],
    out: str | Path | None = None,
    *,
    seed: int = 0,
    keep_geometry: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Dock each of many pairs as `dock` does.

    Parameters
    ----------
    pairs
        A target and an OSDA for each.
    out
        A table to write. A run that was stopped then goes on where it was.
    seed, keep_geometry
        As for `dock`.
    workers, scheduler
        Processes on this machine, all cores by default; or a Dask scheduler's address.
    progress
        Whether to show a bar.

    Returns
    -------
    pandas.DataFrame
        A row for each pair, in order, with the figures of a `Docking` in kJ/mol. A pair that
        could not be docked has no figures, and its `reason` says why.

    Examples
    --------
    >>> dock_pairs([("SOD", "TMA"), ("SOD", "TBA")])["fits"].tolist()
    [True, False]
    """
    pairs = list(pairs)
    if any(isinstance(pair, str) or len(pair) != 2 for pair in pairs):
        raise InputError('give a list of pairs, such as [("CHA", "TMAda")]')
    asked = [(find_target(target), osda) for target, osda in pairs]
    if not asked:
        raise InputError("there are no pairs to dock")
    if out:
        check_table_output(out, {target.framework.path for target, _ in asked}, len(asked))
    # Pairs with one host follow one another, so that a worker makes its grids once.
    order = sorted(range(len(asked)), key=lambda index: asked[index][0].typed)
    settings = {"docking": VERSION, "seed": seed, "keep_geometry": keep_geometry}
    rows: list[dict[str, Any]] = [{} for _ in asked]
    with journal_for(out, settings) if out else nullcontext() as journal:
        for done in run_jobs(
            partial(_row, seed=seed, keep_geometry=keep_geometry),
            [asked[index] for index in order],
            workers=workers or (1 if len(asked) <= _FEW_PAIRS and not scheduler else None),
            scheduler=scheduler,
            journal=journal,
            key=lambda job: repr((job[0].typed, job[1], geometry_key(job[0].framework.atoms))),
            progress=progress,
            unit="pairs",
        ):
            failure = {"framework": done.job[0].typed, "osda": done.job[1], "reason": done.error}
            rows[order[done.position]] = done.result or failure
        table = pd.DataFrame(rows, columns=list(TABLE_COLUMNS))
        table = table.astype({"loading": "Int64", "t_atoms": "Int64", "fits": "boolean"})
        if table["fits"].isna().all():
            raise InputError(f"nothing could be docked. The first pair: {rows[0]['reason']}")
        if out:
            write_table(table, out)
    return table


def _row(job: tuple[Target, str], seed: int, keep_geometry: bool) -> dict[str, Any]:
    return dock(*job, seed, keep_geometry).row()
