"""The error that users see."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input, with a message that names the cause."""


class Misfit(InputError):
    """An OSDA that cannot fit its target. The message gives the reason, and better ones."""


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put a file, a row or a query before any refusal that arises from it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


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
