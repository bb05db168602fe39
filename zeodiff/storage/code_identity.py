"""A fingerprint of the code behind a stored result, so that an edit or an upgrade is noticed."""

import ast
import hashlib
import sys
import threading
from functools import cache
from pathlib import Path

_PARSING = threading.Lock()  # Python 3.11 cannot parse in two threads, such as a Dask worker's


def code_fingerprint(*modules: str) -> str:
    """A hash of these modules and of all that they import from their own package.

    Comments and layout do not count, and nothing is imported to find out.
    """
    hashes: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        name = waiting.pop()
        if name not in hashes and (path := _source_path(name)):
            hashes[name], imported = _read_code(path.read_bytes())
            waiting += [other for other in imported if _package(other) == _package(name)]
    if missing := set(modules) - set(hashes):
        raise ModuleNotFoundError(f"No source for {', '.join(sorted(missing))}")
    return hashlib.sha256(repr(sorted(hashes.items())).encode()).hexdigest()


def _package(module: str) -> str:
    return module.partition(".")[0]


def _source_path(module: str) -> Path | None:
    """None for a name that is no module, such as a function in a `from` import."""
    if loaded := getattr(sys.modules.get(module), "__file__", None):
        return Path(loaded)
    package, *parts = module.split(".")
    stem = Path(sys.modules[package].__path__[0], *parts)
    return next((p for p in (stem / "__init__.py", stem.with_suffix(".py")) if p.is_file()), None)


@cache
def _read_code(source: bytes) -> tuple[str, tuple[str, ...]]:
    with _PARSING:
        tree = ast.parse(source)
    imported = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            imported += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest(), tuple(imported)
