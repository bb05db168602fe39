"""How far a long job has got, for a program that wants to show it or to cancel the job."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Watcher = Callable[[str, int, int], object]
_WATCHER: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(callback: Watcher) -> Iterator[None]:
    """Hear of the progress of every job that this thread runs within the block.

    Parameters
    ----------
    callback
        It is called with the stage in words, how much of that is done, and its total, which is 0
        if unknown. An exception that it raises ends the job.

    Examples
    --------
    >>> with watching(print):
    ...     report("Docking", 3, 40)
    Docking 3 40
    """
    before = _WATCHER.set(callback)
    try:
        yield
    finally:
        _WATCHER.reset(before)


def report(stage: str, done: int = 0, total: int = 0) -> None:
    if watcher := _WATCHER.get():
        watcher(stage, done, total)
