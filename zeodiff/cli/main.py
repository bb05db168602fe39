"""The entry point. Commands import their work lazily, so that help is instant."""

import atexit
import gc
import importlib
import inspect
import pkgutil
import re
import sys
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Annotated, Any

import typer

from zeodiff import __version__
from zeodiff.cli import commands as modules
from zeodiff.cli.options import INSIST_HINT
from zeodiff.errors import InputError, Misfit, one_line_errors


def _show_version(asked: bool) -> None:
    if asked:
        from zeodiff.storage.model_file import RANKER, default_name, updates_in_use

        print(f"zeodiff {__version__}")
        if updates_in_use():
            print(f"Models of recipes: {default_name()}\nRanker: {default_name(RANKER)}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_show_version, help="Print the version, and any updates."
        ),
    ] = False,
) -> None:
    """Could this zeolite be made, and how?

    To train and compare models: python -m zeodiff.train --help
    """


def build_app() -> typer.Typer:
    app = typer.Typer(
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,  # SMILES in brackets would be read as markup
        pretty_exceptions_enable=False,
    )
    commands = {
        name.strip("_").replace("_", "-"): function
        for found in pkgutil.iter_modules(modules.__path__)
        for module in [importlib.import_module(f"{modules.__name__}.{found.name}")]
        for name, function in inspect.getmembers(module, inspect.isfunction)
        if function.__module__ == module.__name__ and not name.startswith("_")
    }
    for name in sorted(commands):
        app.command(name)(_with_groups_spread(commands[name]))
    return app


def _with_groups_spread(command: Callable[..., None]) -> Callable[..., None]:
    """A parameter whose type is a dataclass, such as `PlanOptions`, gives a flag for each field."""
    own = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in own if is_dataclass(p.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}
    flags = [p for p in own if p.name not in groups]
    flags += [p for group in members.values() for p in group.values()]

    @wraps(command)
    def run(**arguments: Any) -> None:
        from zeodiff.storage.model_file import keeping_models

        for name, group in groups.items():
            arguments[name] = group(**{field: arguments.pop(field) for field in members[name]})
        try:
            with keeping_models():
                command(**arguments)
        except Misfit as refusal:
            raise InputError(f"{refusal} {INSIST_HINT}") from refusal

    run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flags])  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in flags}
    return run


def _with_codes_last(arguments: list[str]) -> list[str]:
    """An interrupted framework's code, such as -CLO, is no option."""
    codes = [text for text in arguments[1:] if re.fullmatch(r"-\*?[A-Za-z]{3}\*?", text)]
    codes = [code for code in codes if arguments[arguments.index(code) - 1] != "--target"]
    if not codes or "--" in arguments:
        return arguments
    return [*(text for text in arguments if text not in codes), "--", *codes]


def main(arguments: list[str] | None = None) -> None:
    # At the usual 700, searching newly imported modules for garbage takes a fifth of the start.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # and the same search slows the exit
    typed = sys.argv[1:] if arguments is None else arguments
    with one_line_errors():
        build_app()(_with_codes_last(typed), prog_name="zeodiff")
