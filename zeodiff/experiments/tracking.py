"""Weights & Biases: offline unless the user asks, never a prompt, one finished run a job."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from zeodiff.errors import InputError

if TYPE_CHECKING:
    from pytorch_lightning.loggers import Logger


def _start_wandb(settings: dict[str, Any], folder: Path, **about: Any) -> Any:
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")  # or crashes go out, offline or not
    import wandb

    mode = "online" if settings["online"] else "offline"
    try:
        if settings["online"]:
            wandb.Api()  # fails without a key, where init would ask for one
        return wandb.init(
            project=settings["project"],
            entity=settings["entity"],
            group=settings["group"],
            name=folder.name,
            dir=folder,
            mode=mode,
            settings=wandb.Settings(silent=not settings["online"], console="off"),
            **about,
        )
    except wandb.errors.Error as error:
        raise InputError(f"W&B could not start {mode}: {error}") from error


@contextmanager
def tracked(
    settings: dict[str, Any], folder: Path, config: dict[str, Any]
) -> Iterator["Logger | None"]:
    """The logger that the `logger` config asks for, closed at the end even if the job fails."""
    from pytorch_lightning.loggers import CSVLogger, WandbLogger  # the leaderboard does without

    if settings["name"] == "wandb":
        run, exit_code = _start_wandb(settings, folder, config=config), 1
        try:  # the run's own context manager would print a traceback
            yield WandbLogger(experiment=run)
            exit_code = 0
        finally:
            run.finish(exit_code)
        return
    logger = CSVLogger(folder, name="log") if settings["name"] == "csv" else None
    yield logger
    if logger:
        logger.finalize("success")


def agent_is_waiting() -> bool:
    """Whether a W&B agent started this job. It needs scores even from a run that was finished."""
    return "WANDB_SWEEP_ID" in os.environ


def log_scores(logger: "Logger | None", scored_on: str, scores: dict[str, float]) -> None:
    if logger and scores:
        logger.log_metrics({f"{scored_on}/{name}": value for name, value in scores.items()})


def log_table(settings: dict[str, Any], folder: Path, table: pd.DataFrame) -> None:
    """Put the leaderboard in a W&B run of its own, if the logger is W&B."""
    if settings["name"] == "wandb":
        with _start_wandb(settings, folder, job_type="leaderboard") as run:
            import wandb

            run.log({"leaderboard": wandb.Table(dataframe=table)})
