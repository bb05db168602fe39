"""Checks that what a manual tells people to type exists, without running it."""

import importlib
import re
import shlex
from functools import cache
from pathlib import Path

import typer

from zeodiff.cli.main import build_app
from zeodiff.configs import CONFIG_DIR, load_config

COMMAND, MODULE, IMPORT = (
    "zeodiff (?=[a-z-]+ [^`\n]*--)",
    r"python -m zeodiff\.",
    r"from (?=zeodiff\.)",
)


def typed(start, texts):
    """The words after `start`, in each line of code or inline code that begins with it."""
    pattern = rf"(?:^ *(?:\$ )?|`){start}([^`\n]*)"
    return sorted({rest for text in texts for rest in re.findall(pattern, text, re.MULTILINE)})


@cache
def _commands():
    return typer.main.get_command(build_app()).commands


def _check_flags(command, words):
    flags = {flag for one in command.params for flag in (*one.opts, *one.secondary_opts)}
    assert {word for word in words if re.fullmatch(r"--.*|-[a-z]", word)} <= flags | {"--help"}


def check_command(line):
    name, *words = shlex.split(line, comments=True)
    _check_flags(_commands()[name], words)


def check_module(line):
    name, *words = shlex.split(line, comments=True)
    assert importlib.util.find_spec(f"zeodiff.{name}")
    if (Path(CONFIG_DIR) / f"{name}.yaml").exists():
        # The first value of a sweep, and a shipped model for a placeholder or the reader's own.
        overrides = [w if "[" in w else w.split(",")[0] for w in words if "=" in w]
        load_config(name, *(re.sub("=(NAME|gaussian)$", "=vae", o) for o in overrides))


def check_module_flags(line):
    """Also that it imports, which a module that no other test runs may cease to do."""
    name, *words = shlex.split(line, comments=True)
    module = importlib.import_module(f"zeodiff.{name}")
    if name.startswith("benchmarks.") and words:
        app = typer.Typer()
        app.command()(module.main)
        _check_flags(typer.main.get_command(app), words)


def imported(line):
    module, names = line.split(" import ")
    return {name: getattr(importlib.import_module(module), name) for name in names.split(", ")}
