"""Run one task over a stream of structures: in parallel, in flat memory, and resumably."""

import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import joblib
from ase import Atoms
from tqdm import tqdm

from zeodiff.chemistry.structure.files import StructureEntry
from zeodiff.errors import InputError
from zeodiff.parallel.journal import Journal
from zeodiff.parallel.workers import Workers, start_workers

Task = Callable[[Atoms], Any]
Reply = tuple[Any, str | None]  # the result, or the reason that there is none
CRASH_REASON = "its worker died, which usually means too little memory"


@dataclass(frozen=True)
class Outcome:
    position: int
    entry: StructureEntry
    result: Any
    error: str | None

    @property
    def id(self) -> str:
        return self.entry.id

    @property
    def source(self) -> Path:
        return self.entry.source


@dataclass(frozen=True)
class _Job:
    position: int
    entry: StructureEntry
    key: str


def run_batch(
    entries: Iterable[StructureEntry],
    task: Task,
    *,
    finish: Callable[[Any], Any] | None = None,
    journal: Journal | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
    total: int | None = None,
) -> Iterator[Outcome]:
    """Yield an outcome for every entry, as each is done.

    `task` runs on a worker, and what it raises becomes the outcome's error. `finish` runs here, on
    the task's result, so a large model need not travel. With a journal the result must be JSON.
    """
    if workers is not None and workers < 1:
        raise InputError(f"the number of workers must be at least 1, not {workers}")
    jobs = (
        _Job(n, entry, entry.fingerprint() if journal else "") for n, entry in enumerate(entries)
    )
    first = list(islice(jobs, workers or joblib.cpu_count()))
    with (
        closing(start_workers(len(first), scheduler)) as pool,
        tqdm(total=total, unit=" structures", smoothing=0.02, **_bar_options(progress)) as bar,
    ):
        failed = 0
        for job, (result, error), fresh in _replies(chain(first, jobs), task, pool, journal):
            if fresh and error is None and finish is not None:
                result = finish(result)
            if fresh and journal is not None and error != CRASH_REASON:
                journal.put(job.key, [result, error])
            if error is not None:
                failed += 1
                bar.set_postfix(failed=failed, refresh=False)
            bar.update()
            yield Outcome(job.position, job.entry, result, error)


def _bar_options(progress: bool) -> dict[str, Any]:
    # A batch job's log gets a line every half minute, not ten a second.
    interval_s = 0.2 if sys.stderr.isatty() else 30
    return {"disable": not progress, "mininterval": interval_s, "miniters": 1}


def _replies(
    jobs: Iterator[_Job], task: Task, pool: Workers, journal: Journal | None
) -> Iterator[tuple[_Job, Reply, bool]]:
    running: dict[Future, _Job] = {}
    for job in jobs:
        if journal is not None and (saved := journal.get(job.key)) is not None:
            yield job, saved, False
            continue
        running[pool.submit(_attempt, task, job.entry)] = job
        if len(running) >= pool.window:
            yield from _collect(running, task, pool)
    while running:
        yield from _collect(running, task, pool)


def _collect(
    running: dict[Future, _Job], task: Task, pool: Workers
) -> Iterator[tuple[_Job, Reply, bool]]:
    """Take at least one job out of `running`."""
    done = wait(running, return_when=FIRST_COMPLETED).done
    if any(isinstance(future.exception(), pool.crash) for future in done):
        done = wait(running).done
    suspects = []
    for future in done:
        job = running.pop(future)
        if isinstance(future.exception(), pool.crash):
            suspects.append(job)
        else:
            yield job, future.result(), True
    # A dying worker takes other structures down with it. Alone, only the culprit dies again.
    for job in suspects:
        try:
            reply = pool.submit(_attempt, task, job.entry).result()
        except pool.crash:
            reply = None, CRASH_REASON
        yield job, reply, True


def _attempt(task: Task, entry: StructureEntry) -> Reply:
    try:
        return task(entry.read()), None
    except InputError as error:
        reason = str(error)
    except Exception as error:  # One structure must not end a run of 300,000.
        reason = f"{type(error).__name__}: {error}"
    return None, " ".join(reason.split())
