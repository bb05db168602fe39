"""How the papers on a target go about it: seeds, ageing, stirring, a parent and other sources.

The sources are read from each route's free-text list of precursors. `count_practice.py` makes the
counts of papers.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from zeodiff.chemistry.framework import known_codes
from zeodiff.chemistry.gel import FRAMEWORK_FORMERS, IN_FLUORIDE, Gel, GelTable, composition_class
from zeodiff.chemistry.names import find_material
from zeodiff.chemistry.reagents import FLUORIDE_SOURCES
from zeodiff.storage.model_file import PRACTICE, SHIPPED_DIR, default_path

# Most conversions of one zeolite into another start from Y, which papers give by its trade names.
_ZEOLITE_Y = re.compile(
    r"(?i)\bUSY|\bCBV[ -]?\d{3}\b|\bHSZ[ -]?3|\bLZ-?Y?-?\d|HUA\b|\bHUA|HOA\b|\bN(a|H4)-?Y\b"
    r"|\bY[ -]zeolit|zeolite? Y\b|faujasit"
)
_ZEOLITE = re.compile(r"(?i)zeolit|\bCBV|\bHSZ")
# The first pattern that a precursor fits names its kind.
_SOURCES = {
    "silica": {
        "alkoxide": r"\bT[EM]OS\b|orthosilicate|tetra\w+oxysilane",
        "alkali silicate": r"(sodium|potassium|\bN) (meta ?)?silicate|water ?glass|Na2SiO3",
        "sol": r"ludox|colloid|silica ?sol|kieselsol|snowtex|levasil|cataloid|\b(HS|AS|TM)-?[34]0",
        "powder": r"fumed|aerosil|cab-?o-?sil|silicic acid|silica gel|ultrasil|precip\w+ silica",
    },
    "alumina": {
        "aluminate": r"(sodium|potassium|Na).*aluminate|NaAlO2",
        "aluminium alkoxide": r"\bAIP\b|alumini?um.*(prop|butox)|Al[(\[]\w?O(?!H)",
        "boehmite": r"bo?e?hmite|catapal|pural|AlOOH",
        "aluminium hydroxide": r"alumini?um hydroxide|Al\(OH\)3|reheis|gibbsite",
        "aluminium salt": r"alumini?um (sul|nitr|chlor)|Al2\(SO4|Al\(NO3|AlCl3",
    },
    "fluoride": FLUORIDE_SOURCES,
}
_SOLVENTS = {
    "ethylene glycol": r"ethylene glycol",
    "ethanol": r"\bethanol|EtOH",
    "methanol": r"\bmethanol|MeOH",
    "isopropanol": r"(2-|iso)propanol|isopropyl alcohol",
    "propanol": r"(?<!2-)\bpropanol",
    "butanol": r"butanol",
    "hexanol": r"hexanol",
    "glycerol": r"glycer(ol|in)",
    "dimethylformamide": r"dimethylformamide|\bDMF",
    "acetone": r"\bacetone",
}


def _items(precursors: str) -> list[str]:
    return [item.strip() for item in re.split(r"[,;]", precursors)]


@cache
def framework_named(item: str) -> str:
    """The code of the zeolite that a precursor or a bottle is named for, or ""."""
    if _ZEOLITE_Y.search(item):
        return "FAU"
    for word in re.findall(r"zeolite [A-Z]\b|[A-Za-z]+(?:-\d+)?", item):
        if word in known_codes():
            return word
        # Alpha is alumina or quartz more often than it is the zeolite.
        if len(word) > 3 and word.lower() != "alpha" and (material := find_material(word)):
            return material.framework
    return ""


def starting_zeolites(precursors: str) -> list[str]:
    """The precursors that are zeolites themselves, as the paper names them."""
    return [item for item in _items(precursors) if framework_named(item) or _ZEOLITE.search(item)]


def named_sources(precursors: str, what: str) -> set[str]:
    """The kinds of source of "silica", "alumina" or "fluoride" that are listed."""
    patterns = _SOURCES[what].items()
    kinds = (
        next((kind for kind, pattern in patterns if re.search(pattern, item, re.I)), "")
        for item in _items(precursors)
    )
    return set(kinds) - {""}


def named_solvents(precursors: str) -> list[str]:
    return [name for name, pattern in _SOLVENTS.items() if re.search(pattern, precursors, re.I)]


PRACTICE_PATH = SHIPPED_DIR / PRACTICE
TUMBLED = "tumbled, 60 rpm"
ANY_OSDA, ANY_SI_AL = "any", "any Si/Al"
# Above about this, alkali alone seldom nucleates a zeolite, so practice changes.
_HIGH_SILICA_SI_AL = 8
# Papers on other OSDAs speak for a new one only if there are this many, and this share agrees.
_LEAST_OTHER_PAPERS, _OTHERS_AGREEMENT = 3, 2 / 3
_LEAST_PAPERS_FOR_A_BAND = 2

Counts = Mapping[str, Any]  # by topic, the papers that gave each answer


@dataclass(frozen=True)
class Habit:
    """The commonest answer to one question, such as which silica, and the papers that gave it."""

    answer: str = ""
    papers: float = 0
    of_papers: float = 0
    is_most: bool = False
    subject: str = "pair"  # or "framework"

    @property
    def evidence(self) -> str:
        count, total = max(round(self.papers), 1), max(round(self.of_papers), 1)
        papers = f"all {total} papers" if count == total else f"{count} of {total} papers"
        return f"{'the one paper' if total == 1 else papers} on this {self.subject} in such gels"


@dataclass(frozen=True)
class Usual:
    """The practice for one kind of gel. `top_up` is the silica that goes in beside a parent."""

    code: str = ""
    seeds: Habit = Habit()
    parent: Habit = Habit()
    top_up: Habit = Habit()
    silica: Habit = Habit()
    alumina: Habit = Habit()
    fluoride: Habit = Habit()
    ageing: Habit = Habit()
    stirring: Habit = Habit()


def gel_kinds(gels: GelTable) -> list[tuple[str, str]]:
    """Each gel's class of composition, and its band of Si/Al if it is an aluminosilicate."""
    elements = [*FRAMEWORK_FORMERS, "F"]
    is_high = (gels["Si"] >= _HIGH_SILICA_SI_AL * gels["Al"]).tolist()
    held = map(tuple, (gels[elements].to_numpy(float) > 0).tolist())

    @cache  # thousands of drawn gels are of a few kinds
    def kind(is_held: tuple[bool, ...], high: bool) -> tuple[str, str]:
        name = composition_class(set(compress(elements, is_held)))
        band = "high silica" if high else "low silica"
        return name, band if name.startswith("aluminosilicate") else ANY_SI_AL

    return list(map(kind, held, is_high))


@dataclass(frozen=True)
class Practice:
    """The counts for one pair and for its framework with any OSDA, by class of gel and band."""

    code: str = ""
    pair: Mapping[str, Mapping[str, Counts]] = field(default_factory=dict)
    framework: Mapping[str, Mapping[str, Counts]] = field(default_factory=dict)
    is_held_out: bool = False

    def for_gel(self, gel: Gel) -> Usual:
        return self._for_kind(*gel_kinds(gel.to_frame().T)[0]) if self.code else Usual()

    def any_parent(self, gel: Gel) -> str:
        """The zeolite that papers on the framework most often start such a gel from, or ""."""
        name, band = gel_kinds(gel.to_frame().T)[0]
        habit = _habit({}, _in_band(self.framework.get(name, {}), band), "parent")
        return habit.answer if habit.papers >= _LEAST_PAPERS_FOR_A_BAND else ""

    def uses_ammonium_fluoride(self, gels: GelTable) -> np.ndarray:
        if not self.pair:
            return np.zeros(len(gels), bool)
        kinds = gel_kinds(gels)
        habits = {kind: self._for_kind(*kind).fluoride for kind in set(kinds)}
        return np.array([habits[k].is_most and habits[k].answer == "NH4F" for k in kinds], bool)

    def _for_kind(self, name: str, band: str) -> Usual:
        own, others = (
            _in_band(counts.get(name, {}), band) for counts in (self.pair, self.framework)
        )
        topics = ("seeds", "parent", "top_up", "silica", "alumina", "ageing", "stirring")
        habits = {topic: _habit(own, others, topic) for topic in topics}
        # Which fluoride suits a gel depends on the base that its OSDA brings, so none is borrowed.
        if name.endswith(IN_FLUORIDE) and not self.is_held_out:
            habits["fluoride"] = _habit(own, {}, "fluoride")
        return Usual(self.code, **habits)


def _in_band(bands: Mapping[str, Counts], band: str) -> Counts:
    is_enough = bands.get(band, {}).get("papers", 0) >= _LEAST_PAPERS_FOR_A_BAND
    return bands[band] if is_enough else bands.get(ANY_SI_AL, {})


def _habit(own: Counts, others: Counts, topic: str) -> Habit:
    """The pair's papers decide, and the framework's count as one more. "no" is an answer too."""
    mine, theirs = own.get(topic, {}), others.get(topic, {})
    counts = mine or theirs
    if not (answers := [answer for answer in counts if answer != "no"]):
        return Habit()
    total, others_total = sum(counts.values()), sum(theirs.values())

    def share(answer: str) -> float:
        if not theirs:
            return mine[answer] / total
        return (mine.get(answer, 0) + theirs.get(answer, 0) / others_total) / (
            sum(mine.values()) + 1
        )

    best = max(answers, key=share)
    if mine:
        is_most = all(share(best) > share(answer) for answer in counts if answer != best)
    else:
        is_most = total >= _LEAST_OTHER_PAPERS and share(best) >= _OTHERS_AGREEMENT
    return Habit(best, counts[best], total, is_most, "pair" if mine else "framework")


def practice_of(code: str | None, osda: str, is_held_out: bool = False) -> Practice:
    """The shipped practice for a framework and an OSDA's key. OSDA-free gels borrow from none.

    The source of fluoride changes a gel's base, and so which gels are chosen. It is ignored for
    a pair that `is_held_out` of the generator, so that no benchmark learns from its own answers.
    """
    by_osda = _shipped()["counts"].get(code or "", {})
    others = by_osda.get(ANY_OSDA, {}) if osda else {}
    return Practice(code or "", by_osda.get(osda, {}), others, is_held_out)


def usual_si_al(code: str) -> float:
    """The median Si/Al of a framework's OSDA-free gels. Infinite if it mostly needs an OSDA."""
    return _shipped()["si_al"].get(code, np.inf)


def _shipped() -> dict[str, Any]:
    """Or those of an update."""
    return _read(default_path(PRACTICE))


@lru_cache(maxsize=1)
def _read(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text(encoding="utf-8"))
