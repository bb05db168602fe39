"""Whether a file is safe to write."""

import os
from collections.abc import Iterable
from pathlib import Path

from zeodiff.errors import InputError
from zeodiff.storage.datasets import is_published_data


def check_output(path: str | Path, inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse, before any work is done, an output that would lose data or cannot be written."""
    if is_published_data(path):
        raise InputError(f"{path} belongs to the published data; choose another name")
    target = Path(path).resolve()
    if target.is_dir():
        raise InputError(f"{path} is a folder; give the name of a file to write")
    if target.exists():
        if not target.is_file():
            raise InputError(f"{path} is not an ordinary file; give the name of a file to write")
        if any(source and os.path.exists(source) and target.samefile(source) for source in inputs):  # noqa: PTH110
            raise InputError(f"{path} is also an input; choose another name for the output")
    folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"cannot write {path}: {folder} is not a writable folder")
