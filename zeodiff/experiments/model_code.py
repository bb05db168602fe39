"""The code of a model alone, so that an edited generator does not pass for a finished run."""

import ast
from collections.abc import Iterable, Iterator
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, resolve_name
from pathlib import Path

_OWN_FOLDERS = ("zeodiff.networks.", "zeodiff.data.codecs.")
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef)


def model_code(classes: Iterable[type]) -> dict[str, str]:
    """By module, less comments and docstrings: these classes, and the model code that they import.

    That is zeodiff's networks and codecs, and a plug-in's own package. The package version
    answers for the rest of zeodiff.
    """
    waiting = [part.__module__ for part in classes]
    plugins = {name.partition(".")[0] + "." for name in waiting} - {"zeodiff."}
    homes, code = (*_OWN_FOLDERS, *plugins), {}
    while waiting:
        name = waiting.pop()
        if name in code or not (spec := _spec(name, homes)) or not str(spec.origin).endswith(".py"):
            continue
        tree = ast.parse(Path(str(spec.origin)).read_bytes())
        for node in ast.walk(tree):
            if isinstance(node, _DOCUMENTED) and ast.get_docstring(node) is not None:
                del node.body[0]
        code[name] = ast.unparse(tree)
        waiting += _imports(tree, spec.parent or "", homes)
    return code


def _spec(name: str, homes: tuple[str, ...]) -> ModuleSpec | None:
    try:
        return find_spec(name) if f"{name}.".startswith(homes) else None
    except ImportError:  # an optional part of a plug-in
        return None


def _imports(tree: ast.Module, package: str, homes: tuple[str, ...]) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield (module := resolve_name("." * node.level + (node.module or ""), package))
            if (spec := _spec(module, homes)) and spec.submodule_search_locations:
                yield from (f"{module}.{alias.name}" for alias in node.names)
