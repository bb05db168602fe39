"""Rows from outside, matched with the entries, so that what comes twice is not kept twice."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from zeodiff.campaigns.entries import (
    CONDITIONS,
    HANDLING,
    MAX_NOTE_CHARACTERS,
    NEVER_RUN,
    Fields,
    gel_of,
    outcome_of,
)
from zeodiff.campaigns.gel_fields import amounts_of, are_alike
from zeodiff.campaigns.history import Full, History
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
    alike, claimed, matches = _alike_entries(history, rows), set(taken), dict[int, str]()

    def is_waiting(fields: Fields) -> bool:
        return fields["product"] != NEVER_RUN and outcome_of(fields["product"]).kind == "pending"

    def has_had(id: str, name: str, row: Fields) -> bool:
        return any(change.after.get(name) == row[name] for change in history.changes_of[id])

    tests: list[Callable[[str, Fields], bool]] = [
        lambda id, row: has_had(id, "sample", row) and has_had(id, "product", row),
        lambda id, row: has_had(id, "sample", row),
        lambda id, row: has_had(id, "product", row),
        lambda id, row: is_waiting(history.fields[id]),
        lambda id, row: is_waiting(row),
    ]
    for test in tests:
        for number, row in rows.items():
            free = (id for id in alike[number] if id not in claimed and number not in matches)
            if id := next((id for id in free if test(id, row)), None):
                matches[number] = id
                claimed.add(id)

    found, names = Imported(), {fields["sample"] for fields in history.fields.values()}
    for number, row in rows.items():
        try:
            if id := matches.get(number):
                news = {n: row[n] for n in ("sample", "product", "note") if not has_had(id, n, row)}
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


def _run_key(fields: Fields) -> tuple:
    gel = gel_of(fields)
    held = [name for name, amount in gel.per_t.items() if amount != 0 and name != "OH"]
    conditions = [fields[name] and f"{float(fields[name]):.4g}" for name in CONDITIONS]
    osdas = [osda.key for osda in gel.osdas.values()]
    return *held, *osdas, *conditions, *(fields[step].lower() for step in HANDLING)


def _alike_entries(history: History, rows: Mapping[int, Fields]) -> dict[int, list[str]]:
    """For each row, the entries of no other name that have, or had, its gel and conditions."""
    states: dict[tuple, list[tuple[str, np.ndarray]]] = defaultdict(list)
    for change in history.changes if rows else ():
        if change.after.keys() - {"sample", "product", "note"}:
            fields = history.as_of(change.entry, change.revision)
            states[_run_key(fields)].append((change.entry, amounts_of(fields)))
    tables = {key: np.array([amounts for _, amounts in listed]) for key, listed in states.items()}
    names = {
        id: {change.after["sample"] for change in changes if "sample" in change.after}
        for id, changes in history.changes_of.items()
    }
    alike: dict[int, list[str]] = {number: [] for number in rows}
    for number, row in rows.items():
        if (key := _run_key(row)) in tables:
            held = (amounts := amounts_of(row)) != 0
            places = np.flatnonzero(are_alike(tables[key][:, held], amounts[held]))
            ids, name = (states[key][place][0] for place in places), row["sample"]
            alike[number] = [id for id in ids if not name or name in names[id] or names[id] == {id}]
    return alike
