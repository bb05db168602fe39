"""Which entry, if any, a row from outside is another record of."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping

import numpy as np

from zeodiff.campaigns.entries import CONDITIONS, HANDLING, NEVER_RUN, Fields, gel_of, outcome_of
from zeodiff.campaigns.gel_fields import amounts_of, are_alike
from zeodiff.campaigns.history import History


def is_waiting(fields: Fields) -> bool:
    return fields["product"] != NEVER_RUN and outcome_of(fields["product"]).kind == "pending"


def matched_entries(
    history: History, rows: Mapping[int, Fields], taken: Collection[str]
) -> dict[int, str]:
    """An entry matches by what it says or once said, so that an old table undoes no correction."""
    ids = list(history.fields)
    places = {id: place for place, id in enumerate(ids)}
    having = defaultdict(list)
    for change in history.changes:
        for item in change.after.items():
            having[item].append(places[change.entry])

    def had(name: str, row: Fields) -> np.ndarray:
        flags = np.zeros(len(ids), bool)
        flags[having.get((name, row[name]), [])] = True
        return flags

    is_free = np.array([id not in taken for id in ids], bool)
    waits = np.array(list(map(is_waiting, history.fields.values())), bool)
    is_unnamed = np.array([fields["sample"] == id for id, fields in history.fields.items()], bool)

    def may_be_named(row: Fields) -> np.ndarray:
        return is_unnamed | (not row["sample"])

    surest_first: list[Callable[[Fields], np.ndarray]] = [
        lambda row: had("sample", row) & had("product", row),
        lambda row: had("sample", row),
        lambda row: may_be_named(row) & had("product", row),
        lambda row: may_be_named(row) & waits,
        lambda row: may_be_named(row) & is_waiting(row),
    ]
    alike, matches = _with_the_same_run(history, places, rows), {}
    for fits in surest_first:
        for number in [number for number in alike if number not in matches]:
            if len(found := alike[number][(is_free & fits(rows[number]))[alike[number]]]):
                matches[number], is_free[found[0]] = ids[found[0]], False
    return matches


def _with_the_same_run(
    history: History, places: Mapping[str, int], rows: Mapping[int, Fields]
) -> dict[int, np.ndarray]:
    """For each row, the places of the entries that have had its gel, heating and handling."""
    owners, gels = defaultdict(list), defaultdict(list)
    for change in history.changes:
        if change.after.keys() - {"sample", "product", "note"}:
            fields = history.as_of(change.entry, change.revision)
            owners[key := _kind_of_run(fields)].append(places[change.entry])
            gels[key].append(_held_amounts(fields))
    tables = {key: (np.array(owners[key], np.uint16), np.array(gels[key])) for key in owners}
    alike = {}
    for number, row in rows.items():
        if table := tables.get(_kind_of_run(row)):
            alike[number] = table[0][are_alike(table[1], _held_amounts(row))]
    return alike


def _held_amounts(fields: Fields) -> np.ndarray:
    return (amounts := amounts_of(fields))[amounts != 0]


def _kind_of_run(fields: Fields) -> tuple:
    osdas = [osda.key for osda in gel_of(fields).osdas.values()]
    conditions = [fields[name] and f"{float(fields[name]):.4g}" for name in CONDITIONS]
    handling = [fields[step].lower() for step in HANDLING]
    return (amounts_of(fields) != 0).tobytes(), *osdas, *conditions, *handling
