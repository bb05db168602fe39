"""Find a part by its name: zeodiff's own, or one that an installed package has registered.

A name is looked up and never imported as it stands, so a model file cannot run code of its choice.
"""

import importlib
import pkgutil
from importlib.metadata import entry_points
from typing import Any

from zeodiff.errors import InputError


def module_names(package: str) -> list[str]:
    return [found.name for found in pkgutil.iter_modules(importlib.import_module(package).__path__)]


def plugin(kind: str, name: str, base: type, package: str | None = None) -> Any:
    """The subclass of `base` that `name` stands for. `kind` is "generator", for example.

    That is the class `Generator` in the module of this name in zeodiff's `package`, or else the
    entry point of this name in the group `zeodiff.generators`.
    """
    own = module_names(package) if package else []
    if name in own:
        return getattr(importlib.import_module(f"{package}.{name}"), kind.title())
    group = f"zeodiff.{kind}s"
    registered = entry_points(group=group)
    matches = {point.value: point for point in registered if point.name == name}
    if not matches:
        raise InputError(
            f"there is no {kind} {name!r}; install the package that registers it under {group}. "
            f"Available: {', '.join(sorted({*own, *registered.names})) or 'none'}"
        )
    if len(matches) > 1:
        raise InputError(f"the {kind} {name!r} is registered twice: {' and '.join(matches)}")
    ((target, point),) = matches.items()
    try:
        found = point.load()
    except (ImportError, AttributeError) as error:
        raise InputError(f"the {kind} {name!r} ({target}) cannot be imported: {error}") from error
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(f"the {kind} {name!r} ({target}) is no subclass of {base.__name__}")
    return found
