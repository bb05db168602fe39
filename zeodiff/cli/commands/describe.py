"""zeodiff describe: a framework's density, rings and pores."""

import json
from typing import Annotated

import typer


def command(
    target: Annotated[
        str, typer.Argument(help="A framework code, a material or a structure file.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Print a framework's density, rings and pores, and the known frameworks nearest to it."""
    from zeodiff.chemistry.description import describe

    description = describe(target)
    print(json.dumps(description, indent=2) if as_json else description)
