"""A run's own folder, found again by its config, so that the same command resumes it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from zeodiff.errors import InputError
from zeodiff.storage.atomic import write_text
from zeodiff.storage.model_file import MODEL_FILE

if TYPE_CHECKING:  # reading finished runs needs no torch
    from zeodiff.experiments.run_identity import RunIdentity

CONFIG_FILE = "config.yaml"
SCORES_FILE = "scores_by_system.csv"
RECORD_FILE = "run.json"  # written last: a folder that has it is finished
_IDENTITY_FILE = ".identity"


def is_finished(folder: Path) -> bool:
    return (folder / RECORD_FILE).exists()


@contextmanager
def claim_folder(
    root: Path,
    identity: "RunIdentity",
    reuse: bool,
    named: Path | None = None,
    ckpt_path: Path | None = None,
) -> Iterator[Path]:
    """Lock the folder of an unfinished run of this config, or else a new one.

    A finished run is never written to. With `reuse` it is returned, for the caller to read,
    unless another version made it. A `named` folder that holds `ckpt_path` is carried on in.
    """
    base = root / f"{identity.label}-{identity.run}"
    for attempt in count(1):
        folder = named or (base if attempt == 1 else Path(f"{base}-{attempt}"))
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock")
        try:
            lock.acquire(blocking=reuse)
        except Timeout:
            if named:
                raise InputError(f"another run is using {folder}") from None
            continue
        try:
            inside = named and ckpt_path and ckpt_path.resolve().is_relative_to(named.resolve())
            if not inside or (folder / MODEL_FILE).exists():
                _check_owner(folder, identity.run)
            if not is_finished(folder) or (reuse and _version_of(folder) == identity.version):
                yield folder
                return
            if named:
                raise InputError(f"{folder} holds a finished run; choose another run_dir")
        finally:
            lock.release()


def _version_of(folder: Path) -> str | None:
    return json.loads((folder / RECORD_FILE).read_bytes()).get("version")


def _check_owner(folder: Path, identity: str) -> None:
    marker = folder / _IDENTITY_FILE
    if not marker.exists() and not any(p.name[0] != "." for p in folder.iterdir()):
        write_text(marker, identity)
    if not marker.exists() or marker.read_text() != identity:
        fault = f"{folder} holds other files, or a run with other settings, data or model code"
        resumable = any(folder.glob("checkpoints/*.ckpt")) and not (folder / MODEL_FILE).exists()
        raise InputError(f"{fault}. To carry it on, give it as ckpt_path" if resumable else fault)
