"""What the DataModule hands to Lightning in place of a DataLoader."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any


@dataclass
class Batches:
    """Ready-made batches. Lightning would share a DataLoader's rows among processes once more."""

    count: int
    make: Callable[[], Iterable[Any]]

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Any]:
        yield from self.make()  # at the first batch, when the Trainer knows its epoch
