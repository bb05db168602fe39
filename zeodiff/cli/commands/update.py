"""The command that fits the default models again."""

import sys
from typing import Annotated

from typer import Option


def update(
    frameworks: Annotated[
        bool, Option("--frameworks", help="Update the ranker of frameworks instead.")
    ] = False,
    revert: Annotated[bool, Option("--revert", help="Undo the last update.")] = False,
    force: Annotated[
        bool, Option("--force", help="Switch without comparing the new models with the old.")
    ] = False,
    workers: Annotated[int | None, Option(help="Processes. The default is all cores.")] = None,
) -> None:
    """Download the whole of the published data, and fit the models again on it.

    If the new models are no worse, they become the defaults. To resume, run it again.
    """
    from zeodiff.errors import InputError
    from zeodiff.updating import api

    try:
        options = {"frameworks": frameworks, "revert": revert, "force": force}
        print(api.update(**options, workers=workers, progress=True))
    except KeyboardInterrupt:
        print("Stopped. Run the same command to carry on.", file=sys.stderr)
        raise
    except InputError as error:
        if error.parameter != "force":
            raise
        raise InputError(f"{error}. --force switches without that comparison") from error
