"""Structures as jobs for the runner: from files, codes or objects."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
from ase import Atoms
from ase.db.row import AtomsRow

from zeodiff.chemistry.framework import Framework, load_framework
from zeodiff.chemistry.structure.files import StructureEntry, iter_structures, structure_files
from zeodiff.chemistry.structure.formats.through_ase import keys_of, row_structure
from zeodiff.errors import InputError
from zeodiff.parallel.runner import Outcome, run_jobs
from zeodiff.screening.ids import with_own_ids
from zeodiff.screening.keys import with_few_keys

Structure = str | os.PathLike | Atoms | AtomsRow | Framework
Structures = Structure | Iterable[Structure]
Task = Callable[[Atoms], Any]
StructureOutcome = Outcome[StructureEntry]

NO_FILE = Path()
_FAILURES_NAMED = 3


def entries_of(structures: Structures, id_key: str | None = None) -> Iterator[StructureEntry]:
    """Every structure, in order, each with an id of its own: its `id_key`, where it has that.

    A list is checked at once; a generator is read as it is needed.
    """
    items = as_items(structures)
    parts: Iterable[Path | StructureEntry] = chain.from_iterable(
        _parts(item, number) for number, item in enumerate(items, 1)
    )
    files = []
    if isinstance(items, Collection):
        parts = list(parts)
        files = [part for part in parts if isinstance(part, Path)]
    found = (iter_structures([part]) if isinstance(part, Path) else [part] for part in parts)
    entries = with_few_keys(with_own_ids(chain.from_iterable(found), files, id_key))
    if (first := next(entries, None)) is None:
        raise InputError("no structures were given")
    return chain([first], entries)


def survey(structures: Structures, id_key: str | None = None) -> tuple[int | None, set[Path]]:
    """How many structures there are, and their files. A generator is left unread."""
    if not can_be_reread(structures):
        return None, set()
    count, files = 0, set()
    for entry in entries_of(structures, id_key):
        count += 1
        files.add(entry.source)
    return count, files - {NO_FILE}


def can_be_reread(structures: Structures) -> bool:
    return isinstance(as_items(structures), Collection)


def origin_of(outcome: StructureOutcome) -> dict[str, Any]:
    """The part of a row that says which structure it is, and whether its task succeeded."""
    entry = outcome.job
    return {
        "position": outcome.position,
        "id": entry.id,
        "source": str(source) if (source := source_of(entry)) else None,
        "source_index": entry.index,
        "status": "ok" if outcome.error is None else f"failed: {outcome.error}",
        "keys": entry.keys,
    }


def source_of(entry: StructureEntry) -> Path | None:
    return None if entry.source == NO_FILE else entry.source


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
    if len(table) and not (table["status"] == "ok").any():
        more = len(table) - _FAILURES_NAMED
        lines = failures(table) + [f"and {more:,} more"] * (more > 0)
        raise InputError("\n  ".join([f"nothing could be {done}:", *lines]))


def as_items(structures: Structures) -> Iterable[Any]:
    # An Atoms is iterable too, atom by atom, and a database's row key by key.
    is_one = isinstance(structures, Structure) or not isinstance(structures, Iterable)
    return [structures] if is_one else structures  # type: ignore[return-value]


def _parts(item: Any, number: int) -> Sequence[Path | StructureEntry]:
    if isinstance(item, str | os.PathLike):
        path = Path(os.path.expanduser(item))  # noqa: PTH111 (pathlib raises for an unknown ~user)
        may_be_code = not path.suffix and len(path.parts) == 1
        if os.path.exists(path) or not may_be_code:  # noqa: PTH110 (pathlib raises for a long name)
            return structure_files(path.absolute())
        item = load_framework(str(item))
    if isinstance(item, Framework):
        code = item.name if item.is_shipped else ""
        return [StructureEntry(item.name, NO_FILE, partial(Atoms.copy, item.atoms), code=code)]
    if isinstance(item, AtomsRow):
        name, load, keys = row_structure(item)
        return [StructureEntry(name, NO_FILE, load, keys)]
    if isinstance(item, Atoms):
        name = item.info.get("id", item.info.get("name", f"structure:{number}"))
        # A copy has no calculator to send to a worker, and a generator may change the original.
        load = partial(Atoms.copy, item.copy())
        return [StructureEntry(str(name), NO_FILE, load, keys_of(item.info))]
    raise InputError(
        f"structure {number} is of type {type(item).__name__}; "
        "give a file, a folder, a framework code or an ase.Atoms"
    )


def _on_atoms(task: Task, entry: StructureEntry) -> Any:
    return task(entry.read())
