"""Many runs on this machine."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from zeodiff.errors import InputError
from zeodiff.experiments.devices import visible_gpus, worker_environments
from zeodiff.parallel.runner import run_jobs

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    label: str  # the overrides that set it apart
    config: dict[str, Any]


@dataclass(frozen=True)
class Sweep:
    folders: list[Path]
    failures: list[str]

    def check(self) -> None:
        if self.failures:
            total = len(self.folders) + len(self.failures)
            heading = f"{len(self.failures)} of {total} jobs failed:"
            raise InputError("\n  ".join([heading, *self.failures]))


def _run(config: dict[str, Any]) -> Path:
    from zeodiff.experiments.runs import run  # only now, once the worker has been given its devices

    return run(config | {"trainer": config["trainer"] | {"enable_progress_bar": False}})


def run_sweep(jobs: list[Job], workers: int | None = None) -> Sweep:
    """Carry out every job, whether or not others fail."""
    from joblib import cpu_count  # it knows of containers' limits

    trainers = [job.config["trainer"] for job in jobs]
    environments = worker_environments(trainers, workers, visible_gpus(), cpu_count())
    log.info("Running %d jobs, %d at a time", len(jobs), len(environments))
    folders, failures = [], []
    outcomes = run_jobs(_run, [job.config for job in jobs], environments=environments)
    for done, outcome in enumerate(outcomes, 1):
        label = jobs[outcome.position].label
        if outcome.error is None:
            folders.append(outcome.result)
        else:
            if outcome.fault:
                log.error("%s", outcome.fault)
            failures.append(f"{label}: {outcome.error}")
        ending = outcome.result or f"FAILED: {outcome.error}"
        log.info("[%d/%d] %s: %s", done, len(jobs), label, ending)
    return Sweep(folders, failures)
