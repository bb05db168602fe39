"""Structures as jobs for the runner: from files, codes or objects."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
from ase import Atoms
from ase.db.row import AtomsRow

from zeodiff.chemistry.framework import Framework, load_framework
from zeodiff.chemistry.structure.files import StructureEntry, iter_structures
from zeodiff.chemistry.structure.formats.through_ase import row_structure
from zeodiff.errors import InputError
from zeodiff.parallel.runner import Outcome, run_jobs

Structure = str | os.PathLike | Atoms | AtomsRow | Framework
Structures = Structure | Iterable[Structure]
Task = Callable[[Atoms], Any]
StructureOutcome = Outcome[StructureEntry]

_NO_FILE = Path()
_FAILURES_NAMED = 3


def entries_of(structures: Structures) -> Iterator[StructureEntry]:
    """Every structure, in order. A list is checked at once; a generator is read as it is needed."""
    items = _as_items(structures)
    parts = (_entries(item, number) for number, item in enumerate(items, 1))
    entries = chain.from_iterable(list(parts) if isinstance(items, Collection) else parts)
    if (first := next(entries, None)) is None:
        raise InputError("no structures were given")
    return chain([first], entries)


def survey(structures: Structures) -> tuple[int | None, set[Path]]:
    """How many structures there are, and their files. A generator is left unread."""
    if not isinstance(_as_items(structures), Collection):
        return None, set()
    count, files = 0, set()
    for entry in entries_of(structures):
        count += 1
        files.add(entry.source)
    return count, files - {_NO_FILE}


def source_of(entry: StructureEntry) -> Path | None:
    return None if entry.source == _NO_FILE else entry.source


def run_batch(
    entries: Iterable[StructureEntry], task: Task, **options: Any
) -> Iterator[StructureOutcome]:
    """`run_jobs`, where the worker parses each structure before it gives it to `task`."""
    job = partial(_on_atoms, task)
    return run_jobs(job, entries, key=StructureEntry.fingerprint, unit="structures", **options)


def failures(table: pd.DataFrame) -> list[str]:
    """The first few, each with its reason."""
    failed = table[table["status"] != "ok"].head(_FAILURES_NAMED)
    return [f"{row.id} {row.status}" for row in failed.itertuples()]


def check_results(table: pd.DataFrame, done: str) -> None:
    """Refuse a table of nothing but failures."""
    if not (table["status"] == "ok").any():
        more = len(table) - _FAILURES_NAMED
        lines = failures(table) + [f"and {more:,} more"] * (more > 0)
        raise InputError("\n  ".join([f"nothing could be {done}:", *lines]))


def _as_items(structures: Structures) -> Iterable[Any]:
    # An Atoms is iterable too, atom by atom, and a database's row key by key.
    is_one = isinstance(structures, Structure) or not isinstance(structures, Iterable)
    return [structures] if is_one else structures  # type: ignore[return-value]


def _entries(item: Any, number: int) -> Iterable[StructureEntry]:
    if isinstance(item, str | os.PathLike):
        path = Path(os.path.expanduser(item))  # noqa: PTH111 (pathlib raises for an unknown ~user)
        may_be_code = not path.suffix and len(path.parts) == 1
        if os.path.exists(path) or not may_be_code:  # noqa: PTH110 (pathlib raises for a long name)
            return iter_structures([path.absolute()])
        item = load_framework(str(item))
    if isinstance(item, Framework):
        return [StructureEntry(item.name, _NO_FILE, partial(Atoms.copy, item.atoms))]
    if isinstance(item, AtomsRow):
        name, load = row_structure(item)
        return [StructureEntry(name, _NO_FILE, load)]
    if isinstance(item, Atoms):
        name = item.info.get("id", item.info.get("name", f"structure:{number}"))
        # A copy has no calculator to send to a worker, and a generator may change the original.
        return [StructureEntry(str(name), _NO_FILE, partial(Atoms.copy, item.copy()))]
    raise InputError(
        f"structure {number} is of type {type(item).__name__}; "
        "give a file, a folder, a framework code or an ase.Atoms"
    )


def _on_atoms(task: Task, entry: StructureEntry) -> Any:
    return task(entry.read())
