"""An error as the app shows it: a sentence, and the field that it belongs beside."""

import errno
from dataclasses import dataclass

from zeodiff.errors import InputError, Misfit

_FULL_DISK = (
    "The disk is full, so this was not saved. Earlier entries are safe, and what you typed is "
    "still here. Free some space, and try again."
)


@dataclass(frozen=True)
class Problem:
    message: str
    parameter: str | None = None
    is_misfit: bool = False


def problem_of(error: BaseException) -> Problem | None:
    """None if neither the input nor the machine is at fault."""
    if isinstance(error, InputError):
        return Problem(sentence(str(error)), error.parameter, isinstance(error, Misfit))
    if isinstance(error, OSError):
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return Problem(_FULL_DISK)
        place = f" ({error.filename})" if error.filename else ""
        return Problem(f"A file could not be read or saved: {error.strerror or error}{place}.")
    if isinstance(error, MemoryError):
        return Problem("There is not enough memory for this.")
    return None


def sentence(text: str) -> str:
    """With a capital and a full stop. A first word such as pH or lab.xlsx is left as it is."""
    first = text.partition(" ")[0]
    start = text[:1].upper() if first.isalpha() and first.islower() else text[:1]
    return start + text[1:] + "." * (not text.endswith((".", "?", "!")))
