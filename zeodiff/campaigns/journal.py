"""A campaign's history on disk, with its table of results kept in step."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from zeodiff.campaigns.files import keep, keep_copy, locked, now
from zeodiff.campaigns.history import History
from zeodiff.campaigns.results_table import NAME, results_content, take_edits

_MOST_NOTICES = 50  # for one save of the table


@dataclass(frozen=True)
class Journal:
    """A change counts once the history's file is replaced. The table can always be made again."""

    folder: Path

    @property
    def table_path(self) -> Path:
        return self.folder / NAME

    @property
    def _history_path(self) -> Path:
        return self.folder / "history.jsonl"

    @property
    def _notices_path(self) -> Path:
        return self.folder / "notices.txt"

    def start(self) -> None:
        keep(self._history_path, b"")
        keep(self.table_path, results_content(History(self._history_path)))

    def read(self) -> History:
        """With any edits of the table, which are saved too unless the folder cannot be written."""
        history = History(self._history_path)
        if (table := self._table()) == results_content(history):
            return history
        try:
            with locked(self.folder):
                return self._in_step()[0]
        except OSError:
            if table is not None:
                take_edits(history, table)
            return history

    @contextmanager
    def editing(self) -> Iterator[History]:
        """All of the block's changes are saved, or none."""
        with locked(self.folder):
            history, table = self._in_step()
            yield history
            if history.unsaved:
                keep(self._history_path, history.content())
                self._show(history, table)

    def notices(self) -> list[str]:
        try:
            return self._notices_path.read_text("utf-8", "replace").splitlines()
        except FileNotFoundError:
            return []

    def dismiss_notices(self) -> None:
        with locked(self.folder):
            self._notices_path.unlink(missing_ok=True)

    def _table(self) -> bytes | None:
        try:
            return self.table_path.read_bytes()
        except FileNotFoundError:
            return None

    def _in_step(self) -> tuple[History, bytes | None]:
        """With the table whose edits it holds, which alone may be replaced."""
        history, table = History(self._history_path), self._table()
        if table == results_content(history):
            return history, table
        if table is not None:
            notices = take_edits(history, table)
            self._notify(notices, keep_copy(self.folder, NAME, table))
        if history.unsaved:
            keep(self._history_path, history.content())
        return History(self._history_path), self._show(history, table)

    def _notify(self, notices: list[str], copy: str) -> None:
        earlier = self.notices()
        if notices and not any(copy in notice for notice in earlier):
            lead = f"On {now()[:10]}, {NAME} had been edited. The file as it was saved is {copy}."
            more = [f"And {len(notices) - _MOST_NOTICES:,} more."] * (len(notices) > _MOST_NOTICES)
            lines = [*earlier, lead, *notices[:_MOST_NOTICES], *more]
            keep(self._notices_path, "".join(f"{' '.join(n.split())}\n" for n in lines).encode())

    def _show(self, history: History, table: bytes | None) -> bytes | None:
        """The change is safe by now. If the disk is full, or Excel holds the table, it can wait."""
        with suppress(OSError):
            if self._table() == table:  # or it was saved just now, and has edits to take first
                keep(self.table_path, content := results_content(history))
                return content
        return table
