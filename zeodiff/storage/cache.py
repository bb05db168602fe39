"""Results that are slow to compute, kept between runs."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs

from zeodiff.storage.atomic import write_text
from zeodiff.storage.code_identity import code_fingerprint


def cache_dir() -> Path:
    return Path(os.environ.get("ZEODIFF_CACHE") or platformdirs.user_cache_dir("zeodiff"))


def file_sha256(path: str | Path) -> str:
    with Path(path).open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


class Cache:
    """JSON values by key, one file each, so that processes can share it without locks.

    Entries belong to the code of `modules` and of what they import: once that changes, they are
    not found. A key has to hold all else that the value depends on, such as its source's checksum.
    """

    def __init__(self, name: str, *modules: str) -> None:
        self._name = name
        self._code = code_fingerprint(*modules)

    def _path(self, key: str) -> Path:
        digest = hashlib.sha256((self._code + key).encode()).hexdigest()
        return cache_dir() / self._name / digest[:2] / f"{digest[2:34]}.json"

    def get(self, key: str) -> Any:
        """The stored value, or None."""
        try:
            return json.loads(self._path(key).read_bytes())
        except (OSError, ValueError):
            return None

    def put(self, key: str, value: Any) -> None:
        with suppress(OSError):  # a full or read-only cache costs time, not the result
            write_text(self._path(key), json.dumps(value))
