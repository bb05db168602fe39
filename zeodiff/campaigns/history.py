"""Every change to a campaign's entries, in order. The entries are what the changes add up to."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from zeodiff.campaigns.entries import FIELDS, Entry, Fields, check
from zeodiff.campaigns.files import Conflict, NotFound, now
from zeodiff.errors import InputError

MAX_ENTRIES, MAX_CHANGES = 5000, 50_000
_BLANK = dict.fromkeys(FIELDS, "")


@dataclass(frozen=True)
class Change:
    """`before` and `after` hold the fields that changed. A new entry has nothing `before`.

    The `source` is "proposed", "typed", "imported" or "spreadsheet".
    """

    revision: int
    time: str
    entry: str
    source: str
    before: Fields
    after: Fields
    token: str = ""


class Full(InputError):
    """The campaign has as many entries or changes as it can hold."""


class History:
    """It is held in memory. `Journal` reads and saves it."""

    def __init__(self, path: Path) -> None:
        self.saved = path.read_bytes()
        self.changes: list[Change] = []
        self.fields: dict[str, Fields] = {}
        self.changes_of: dict[str, list[Change]] = defaultdict(list)
        self._own_gels = 0
        for number, line in enumerate(self.saved.splitlines(), 1):
            try:
                if line.strip():
                    self._apply(Change(**json.loads(line)))
            except (ValueError, TypeError, AttributeError) as error:
                raise InputError(f"{path} is damaged in line {number}: {error}") from error
        self._saved_changes = len(self.changes)

    def _apply(self, change: Change) -> None:
        if change.revision != len(self.changes) + 1 or change.after.keys() - _BLANK.keys():
            raise ValueError("a line before it is missing, or it has an unknown field")
        self._own_gels += change.entry not in self.fields and change.entry.startswith("G")
        self.changes.append(change)
        self.changes_of[change.entry].append(change)
        self.fields[change.entry] = self.fields.get(change.entry, _BLANK) | change.after

    @property
    def unsaved(self) -> list[Change]:
        return self.changes[self._saved_changes :]

    def content(self) -> bytes:
        lines = (json.dumps(vars(change), ensure_ascii=False).encode() for change in self.unsaved)
        return b"".join(line + b"\n" for line in (self.saved.rstrip(), *lines) if line)

    def entry(self, id: str) -> Entry:
        if id not in self.fields:
            raise NotFound(f"the campaign has no entry {id[:40]!r}")
        return Entry.of(id, self.changes_of[id][-1].revision, self.fields[id])

    def entries(self) -> list[Entry]:
        return list(map(self.entry, self.fields))

    @property
    def batches(self) -> int:
        return sum(id.startswith("B") and id.endswith("-1") for id in self.fields)

    def done_for(self, token: str) -> Entry | None:
        """The entry that a request with this token has already changed."""
        return next((self.entry(c.entry) for c in self.changes if token and c.token == token), None)

    def as_of(self, id: str, revision: int) -> Fields:
        first, *later = self.changes_of[id]
        fields = _BLANK | first.after
        for change in later:
            fields |= change.after if change.revision <= revision else {}
        return fields

    def add(self, fields: Fields, source: str, token: str = "", id: str = "") -> str:
        if len(self.fields) >= MAX_ENTRIES:
            raise Full(f"a campaign holds {MAX_ENTRIES:,} entries; start another")
        check(fields := _BLANK | fields)
        id = id or f"G{self._own_gels + 1}"
        filled = {name: text for name, text in fields.items() if text}
        self._note(id, source, {}, {"sample": id} | filled, token)
        return id

    def change(
        self, id: str, typed: Fields, source: str, seen: int | None = None, token: str = ""
    ) -> bool:
        """Apply what differs from the entry as it was `seen`, and say whether anything did."""
        revision = self.entry(id).revision
        seen = revision if seen is None else seen
        shown, current = self.as_of(id, seen), self.fields[id]
        after = {n: text for n, text in typed.items() if text not in (shown[n], current[n])}
        for other in self.changes_of[id][1:]:
            # A spreadsheet that stays open, and is saved again, is no one else.
            is_other = other.revision > seen and not other.source == source == "spreadsheet"
            for name in after.keys() & other.after.keys() if is_other else ():
                if current[name] != shown[name]:
                    raise Conflict(
                        f"the {name} of {current['sample']} was changed to {current[name]!r} "
                        f"meanwhile, so {after[name]!r} was not saved",
                        name,
                    )
        if "gel" in after and current["net_oh_per_t"]:  # it belonged to the old gel
            after.setdefault("net_oh_per_t", "")
        if after.get("sample") == "":
            after["sample"] = id
        if after := {name: text for name, text in after.items() if text != current[name]}:
            check(current | after)
            self._note(id, source, {name: current[name] for name in after}, after, token)
        return bool(after)

    def _note(self, id: str, source: str, before: Fields, after: Fields, token: str) -> None:
        if len(self.changes) >= MAX_CHANGES:
            raise Full(f"a campaign holds {MAX_CHANGES:,} changes; start another")
        self._apply(Change(len(self.changes) + 1, now(), id, source, before, after, token))
