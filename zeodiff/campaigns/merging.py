"""Rows from outside, added to the entries so that what comes twice is not kept twice."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from zeodiff.campaigns.entries import (
    MAX_NOTE_CHARACTERS,
    Fields,
)
from zeodiff.campaigns.history import Full, History
from zeodiff.campaigns.matching import is_waiting, matched_entries
from zeodiff.errors import InputError


@dataclass
class Imported:
    """What became of a table's rows.

    Attributes
    ----------
    added, updated, known : list of str
        The ids of the entries that are new, that got a product or a note, and that had both.
    unread : dict
        Why each other row was left out, by its number in the file.
    namesakes : list of str
        The added entries that share a name with an earlier one, but not its gel or conditions.
    """

    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    known: list[str] = field(default_factory=list)
    unread: dict[int, str] = field(default_factory=dict)
    namesakes: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        counts = {"added": self.added, "updated": self.updated, "here already": self.known}
        counts |= {"left out": list(map(str, self.unread))}
        text = ", ".join(f"{len(rows):,} {what}" for what, rows in counts.items() if rows)
        again = (
            f" {len(self.namesakes):,} of those added had the name of an earlier entry, with "
            "another gel or other conditions. If one replaces it, mark the earlier as never run."
        )
        return f"Rows: {text or 'none'}." + again * bool(self.namesakes)


def merge(
    history: History, rows: Mapping[int, Fields], source: str, taken: Collection[str] = ()
) -> Imported:
    """Each entry answers for one row at most, so replicates within a table are all kept."""
    matches = matched_entries(history, rows, taken) if rows else {}
    found, names = Imported(), {fields["sample"] for fields in history.fields.values()}
    for number, row in rows.items():
        try:
            if id := matches.get(number):
                had = {item for change in history.changes_of[id] for item in change.after.items()}
                news = {n: row[n] for n in ("sample", "product", "note") if (n, row[n]) not in had}
                if is_waiting(row):
                    news.pop("product", None)
                is_new = history.change(id, _without_loss(history, id, news), source)
                (found.updated if is_new else found.known).append(id)
            else:
                found.added.append(id := history.add(row, source))
                found.namesakes += [id] * (row["sample"] in names)
        except InputError as error:
            if isinstance(error, Full) and source == "imported":
                raise  # half a table would pass for the whole
            found.unread[number] = str(error)
    return found


def _without_loss(history: History, id: str, news: Fields) -> Fields:
    """A table does not overrule what was typed here."""
    current, news = history.fields[id], {name: text for name, text in news.items() if text}
    latest = [change.source for change in history.changes_of[id] if "product" in change.after][-1:]
    if "product" in news and latest == ["typed"] and current["product"]:
        raise InputError(
            f"it gives {news['product']!r} for {current['sample']}, which is recorded as "
            f"{current['product']!r}"
        )
    return news | ({"note": with_remark(current["note"], news["note"])} if "note" in news else {})


def with_remark(note: str, remark: str) -> str:
    is_there = remark in note or remark in note.replace("\n", " / ")  # as a table has it
    return note if is_there else f"{note}\n{remark}".strip()[:MAX_NOTE_CHARACTERS]
