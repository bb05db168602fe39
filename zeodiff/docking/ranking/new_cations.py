"""Cations that the published tables lack, and that one alkylation makes from a known amine."""

from collections.abc import Collection, Mapping

from zeodiff.docking.ranking.alkylation import cations_from
from zeodiff.docking.ranking.availability import by_alkylation, catalogue
from zeodiff.docking.ranking.library import Entry

MAX_NEW_CATIONS = 200


def new_cations(amines: Mapping[str, str], known: Collection[str]) -> list[Entry]:
    """From `amines`, which are names by key. Where two give one cation, the first counts."""
    entries: dict[str, Entry] = {}
    for amine, name in amines.items():
        for key, halide in cations_from(amine):
            if key not in known and key not in catalogue():
                entries.setdefault(key, Entry(key, key, availability=by_alkylation(name, halide)))
    return list(entries.values())
