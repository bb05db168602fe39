"""The part of a campaign that keeps its results."""

from dataclasses import replace
from pathlib import Path

from zeodiff.campaigns.description import Description
from zeodiff.campaigns.entries import CONDITIONS, Entry, cleaned
from zeodiff.campaigns.files import keep_copy, safe_file_name, token_for
from zeodiff.campaigns.history import Change, History
from zeodiff.campaigns.importing import read_rows
from zeodiff.campaigns.journal import Journal
from zeodiff.campaigns.merging import Imported, merge
from zeodiff.campaigns.results_table import NAME, results_frame
from zeodiff.campaigns.shelf import Shelf
from zeodiff.data.syntheses import Syntheses, read_syntheses
from zeodiff.errors import InputError, blaming


class Record:
    """Every call reads the folder afresh, so any number of threads and processes may share it.

    A call that is repeated with the same `token` and values does nothing more.
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser().resolve()
        Description.read(self.folder)  # which refuses a newer version
        self._journal = Journal(self.folder)

    @property
    def shelf(self) -> Shelf:
        return Shelf(self.folder.parent)

    @property
    def results_path(self) -> Path:
        """The entries as a lab's table, which every reader of results takes."""
        self._journal.read()
        return self._journal.table_path

    def files(self) -> list[Path]:
        """What the campaign is kept in, which nothing else should replace."""
        patterns = ("campaign.json", "history.jsonl", NAME, "batch-*.json", "originals/*")
        found = [path for pattern in patterns for path in self.folder.glob(pattern)]
        return [*found, *filter(None, [self.shelf.path])]

    def syntheses(self) -> Syntheses:
        """The entries as `read_syntheses` reads them, without those that were never run."""
        return syntheses_of(self._journal.read())

    def entries(self) -> list[Entry]:
        return self._journal.read().entries()

    def entry(self, id: str) -> Entry:
        return self._journal.read().entry(id)

    def history(self, id: str | None = None) -> list[Change]:
        """Every change, or those of one entry, the earliest first."""
        history = self._journal.read()
        return history.changes if id is None else history.changes_of[history.entry(id).id]

    def record(
        self, id: str, *, seen: int | str | None = None, token: str = "", **fields: object
    ) -> Entry:
        """Note a product, or correct any field of an entry. The earlier value stays in `history`.

        `seen` is the entry's revision when these fields were shown. Only those that differ from
        then are changed, and `Conflict` is raised if someone else has since changed one of them.
        """
        typed = cleaned(fields)
        token = token_for(token, id, typed)
        with self._journal.editing() as history:
            if not history.done_for(token):
                history.change(id, typed, "typed", revision_of(seen), token)
            return history.entry(id)

    def add_gel(self, *, token: str = "", **fields: object) -> Entry:
        """A gel of the lab's own. It needs a `gel`, a `temperature_C` and a `time_h`."""
        typed = cleaned(fields)
        for name in (name for name in CONDITIONS if not typed.get(name)):
            raise InputError(f"give the {name.split('_')[0]}", name)
        token = token_for(token, typed)
        with self._journal.editing() as history:
            return history.done_for(token) or history.entry(history.add(typed, "typed", token))

    @blaming("table")
    def import_table(self, file_name: str, content: bytes) -> Imported:
        """Bring in a lab's table, and keep a copy. A row that is here already is not added."""
        rows, unread = read_rows(file_name, content, self.shelf.path)
        with self._journal.editing() as history:
            found = merge(history, rows, "imported")
            keep_copy(self.folder, safe_file_name(file_name), content)
        return replace(found, unread=dict(sorted((unread | found.unread).items())))

    def notices(self) -> list[str]:
        """What could not be taken from edits to the table of results, until it is dismissed."""
        self._journal.read()
        return self._journal.notices()

    def dismiss_notices(self) -> None:
        self._journal.dismiss_notices()


def syntheses_of(history: History) -> Syntheses:
    """Its table is indexed by each entry's place, from 1."""
    read = read_syntheses(results_frame(history), needs_product=False, allow_empty=True)
    return replace(read, source=read.source | {"file": NAME})


def revision_of(seen: int | str | None) -> int | None:
    if seen is not None and not str(seen)[:20].isdecimal():
        raise InputError(f"a revision is a whole number, not {str(seen)[:20]!r}", "seen")
    return None if seen is None else int(str(seen)[:20])
