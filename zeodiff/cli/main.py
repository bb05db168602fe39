"""The entry point. Commands import their work lazily, so that help is instant."""

import atexit
import gc
import importlib
import pkgutil
import re
import sys
from typing import Annotated

import typer

from zeodiff import __version__
from zeodiff.cli import commands
from zeodiff.errors import one_line_errors


def _show_version(asked: bool) -> None:
    if asked:
        print(f"zeodiff {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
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
    for found in pkgutil.iter_modules(commands.__path__):
        command = importlib.import_module(f"{commands.__name__}.{found.name}").command
        app.command(found.name.replace("_", "-"))(command)
    return app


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
