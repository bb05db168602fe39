"""Structures as jobs for the runner."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from ase import Atoms

from zeodiff.chemistry.structure.files import StructureEntry
from zeodiff.parallel.runner import Outcome, run_jobs

Task = Callable[[Atoms], Any]
StructureOutcome = Outcome[StructureEntry]


def run_batch(
    entries: Iterable[StructureEntry], task: Task, **options: Any
) -> Iterator[StructureOutcome]:
    """`run_jobs`, where the worker parses each structure before it gives it to `task`."""
    job = partial(_on_atoms, task)
    return run_jobs(job, entries, key=StructureEntry.fingerprint, unit="structures", **options)


def _on_atoms(task: Task, entry: StructureEntry) -> Any:
    return task(entry.read())
