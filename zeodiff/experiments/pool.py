"""Worker processes that each keep their own devices, and take jobs in turn.

A worker lives for many jobs, since its imports take longer than a small model's training.
"""

import logging
import multiprocessing
import os
import signal
import sys
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any

from zeodiff.errors import one_line_errors
from zeodiff.parallel.processes import end_with


@dataclass(frozen=True)
class Outcome:
    job: int  # its position
    result: Any = None
    error: str | None = None
    fault: bool = False  # not bad input; it may have left the worker, or its GPU, unusable


def _serve(
    task: Callable[[Any], Any], environment: dict[str, str], line: Connection, parent_pid: int
) -> None:
    os.environ.update(environment)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    end_with(parent_pid)
    logging.basicConfig(stream=sys.stdout, level=logging.WARNING, format="%(message)s")
    for number, job in iter(line.recv, None):
        try:
            with one_line_errors():
                line.send(Outcome(number, task(job)))
        except SystemExit as stop:
            line.send(Outcome(number, error=str(stop).removeprefix("error: ") or "it was stopped"))
        except Exception as error:
            traceback.print_exc()
            line.send(Outcome(number, error=f"{type(error).__name__}: {error}", fault=True))


class _Worker:
    def __init__(self, task: Callable[[Any], Any], environment: dict[str, str]) -> None:
        context = multiprocessing.get_context("spawn")  # CUDA does not survive a fork
        self.environment, self.job = environment, -1
        self.line, far_end = context.Pipe()
        self.process = context.Process(
            target=_serve, args=(task, environment, far_end, os.getpid())
        )
        self.process.start()
        far_end.close()

    def give(self, number: int, job: Any) -> None:
        self.job = number
        with suppress(OSError):  # if it has died, `outcome` says so
            self.line.send((number, job))

    def outcome(self) -> Outcome:
        try:
            return self.line.recv()
        except (EOFError, OSError):
            self.process.join()
            code = self.process.exitcode
            return Outcome(self.job, error=f"its process died with exit code {code}", fault=True)

    def dismiss(self) -> None:
        with suppress(OSError):
            self.line.send(None)
        self.process.join()


def run_jobs(
    task: Callable[[Any], Any], jobs: Sequence[Any], environments: Sequence[dict[str, str]]
) -> Iterator[Outcome]:
    """Outcomes of `task(job)` as they come, from one worker for each environment.

    A job that fails, or takes its process with it, costs only itself.
    """
    waiting = deque(enumerate(jobs))
    busy: dict[Any, _Worker] = {}

    def employ(worker: _Worker) -> None:
        busy[worker.line] = worker
        worker.give(*waiting.popleft())

    try:
        for environment in environments[: len(jobs)]:
            employ(_Worker(task, environment))
        while busy:
            worker = busy.pop(wait(list(busy))[0])
            outcome = worker.outcome()
            spent = outcome.fault or not waiting
            if spent:
                worker.dismiss()
            if waiting:
                employ(_Worker(task, worker.environment) if spent else worker)
            yield outcome
    finally:
        for worker in busy.values():
            worker.process.kill()  # runs resume from their checkpoints
            worker.process.join()
