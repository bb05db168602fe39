"""What a chemist is told along with a recipe, and how much it matters."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum


class Severity(StrEnum):
    """From the gravest to the slightest. The first two are about people, the rest about the run."""

    DANGER = "danger"  # it can kill, or burst the vessel
    HAZARD = "hazard"  # it needs a fume hood or other care
    WARNING = "warning"  # the synthesis may well fail
    NOTE = "note"  # worth knowing


@dataclass(frozen=True)
class Caution:
    """A sentence or two, with a severity.

    Examples
    --------
    >>> print(Caution(Severity.WARNING, "Most papers used seeds."))
    Warning: Most papers used seeds.
    """

    severity: Severity
    text: str

    def __str__(self) -> str:
        return f"{self.severity.capitalize()}: {self.text}"

    @property
    def is_about_safety(self) -> bool:
        return self.severity in (Severity.DANGER, Severity.HAZARD)


def danger(text: str) -> Caution:
    return Caution(Severity.DANGER, text)


def hazard(text: str) -> Caution:
    return Caution(Severity.HAZARD, text)


def warning(text: str) -> Caution:
    return Caution(Severity.WARNING, text)


def note(text: str) -> Caution:
    return Caution(Severity.NOTE, text)


def gravest_first(cautions: Iterable[Caution]) -> list[Caution]:
    """Each text once, at the highest severity that it was given."""
    by_text: dict[str, Caution] = {}
    for caution in sorted(cautions, key=lambda caution: list(Severity).index(caution.severity)):
        by_text.setdefault(caution.text, caution)
    return list(by_text.values())
