"""The error that users see."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input, with a message that names the cause.

    Attributes
    ----------
    parameter : str or None
        The argument or field at fault, if it is one alone. A key of one follows a dot, as in
        "maximum.time".
    """

    def __init__(self, message: str = "", parameter: str | None = None) -> None:
        super().__init__(message)
        self.parameter = parameter


class Misfit(InputError):
    """An OSDA that cannot fit its target. The message gives the reason, and better ones."""


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put a file, a row or a query before any refusal that arises from it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}", error.parameter) from error


@contextmanager
def blaming(parameter: str) -> Iterator[None]:
    """Say which parameter is at fault in any refusal that arises from it."""
    try:
        yield
    except InputError as error:
        error.parameter = parameter
        raise


@contextmanager
def one_line_errors() -> Iterator[None]:
    """End a command with one message, and no traceback, when its input or machine is at fault."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a pipe on Windows has no ≥ or ∞
    try:
        yield
    except InputError as error:
        if os.environ.get("HYDRA_FULL_ERROR") == "1":
            raise
        sys.exit(f"error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"error: {place}{error.strerror or error}")
    except MemoryError:
        sys.exit("error: there is not enough memory for this input")
    except KeyboardInterrupt:
        sys.exit(130)
