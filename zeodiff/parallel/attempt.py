"""One try at one job, which ends in a reply whatever goes wrong."""

import traceback
from collections.abc import Callable
from typing import Any, NamedTuple

from zeodiff.errors import InputError

Task = Callable[[Any], Any]


class Reply(NamedTuple):
    result: Any = None
    error: str | None = None
    fault: str | None = None
    """The traceback, if the error was no refusal of bad input: another try might succeed."""


def attempt(task: Task, job: Any) -> Reply:
    try:
        return Reply(task(job))
    except InputError as error:
        return Reply(error=_one_line(str(error)))
    except SystemExit as stop:  # as Lightning answers SIGTERM
        reason = stop.code if isinstance(stop.code, str) else "it was stopped"
        return Reply(error=_one_line(reason.removeprefix("error: ")), fault="")
    except Exception as error:  # One job must not end a run of 300,000.
        reason = _one_line(f"{type(error).__name__}: {error}")
        return Reply(error=reason, fault=traceback.format_exc())


def _one_line(text: str) -> str:
    return " ".join(text.split())
