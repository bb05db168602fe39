"""One synthesis of a campaign. Its fields are text, as a row of a lab's table has them."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import lru_cache

from zeodiff.chemistry.names import resolve_osda
from zeodiff.chemistry.oxides import number_text
from zeodiff.data.gel_terms import read_value
from zeodiff.data.lab.columns import HIGHEST
from zeodiff.data.lab.gels import LabGel
from zeodiff.data.lab.outcomes import NEVER_RUN as NEVER_RUN
from zeodiff.data.lab.outcomes import was_never_run
from zeodiff.data.lab.products import says_it_failed
from zeodiff.data.lab.restated import gel_of_row
from zeodiff.data.lab.results import typed_text
from zeodiff.data.listing import product_text
from zeodiff.data.outcomes import Outcome, typed_outcome
from zeodiff.errors import InputError, blaming

Fields = dict[str, str]
OSDAS = ("osda", "osda2", "osda3")
CONDITIONS = ("temperature_C", "time_h")
HANDLING = ("seed", "ageing", "stirring")
FIELDS: tuple[str, ...] = (
    *("sample", "product", "gel", *OSDAS, *CONDITIONS, *HANDLING),
    *("net_oh_per_t", "precursors", "doi", "note"),
)
MAX_NOTE_CHARACTERS = 4000
_LONGEST = {"sample": 80, "product": 200, "note": MAX_NOTE_CHARACTERS}
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff\u200b\ufeff]")


@dataclass(frozen=True)
class Entry:
    """A recipe that was proposed, or a gel of the lab's own, with what it gave.

    Attributes
    ----------
    id : str
        "B2-3" for recipe 3 of batch 2, or "G7" for the lab's seventh own gel.
    revision : int
        The number of its latest change.
    sample : str
        The lab's name for it.
    product : str
        A chemist's words, "" while it is awaited, or NEVER_RUN.
    temperature_C, time_h : float or None
        As they were actually used.
    net_oh_per_t : float or None
        The strong base less the acid, where the formula of the `gel` implies another amount.
    """

    id: str
    revision: int
    sample: str
    product: str
    gel: str
    osda: str
    osda2: str
    osda3: str
    temperature_C: float | None
    time_h: float | None
    seed: str
    ageing: str
    stirring: str
    net_oh_per_t: float | None
    precursors: str
    doi: str
    note: str

    @classmethod
    def of(cls, id: str, revision: int, fields: Fields) -> "Entry":
        numbers = {
            n: float(fields[n]) if fields[n] else None for n in (*CONDITIONS, "net_oh_per_t")
        }
        return cls(id, revision, **(fields | numbers))  # type: ignore[arg-type]

    def texts(self) -> Fields:
        values = asdict(self)
        return {name: _text(values[name]) for name in FIELDS}

    @property
    def batch(self) -> int | None:
        return int(self.id[1:].split("-")[0]) if self.id[0] == "B" else None

    @property
    def recipe(self) -> int | None:
        return int(self.id.split("-")[1]) if self.batch else None

    @property
    def outcome(self) -> str:
        """One of `OUTCOMES`, such as "framework", "amorphous" or "pending"."""
        return outcome_of(self.product).kind

    @property
    def status(self) -> str:
        if self.product == NEVER_RUN:
            return NEVER_RUN
        return "waiting" if self.outcome == "pending" else "done"

    @property
    def reading(self) -> str:
        """How the product was understood, such as "CHA + MOR"."""
        found = outcome_of(self.product)
        understood = product_text({"outcome": found.kind, "phases": found.phases})
        return NEVER_RUN if self.product == NEVER_RUN else understood


def outcome_of(product: str) -> Outcome:
    return typed_outcome("" if product == NEVER_RUN else product)


def _text(value: object) -> str:
    if isinstance(value, float):
        return number_text(value, 6)
    return "" if value is None else str(value)


def cleaned(typed: Mapping[str, object]) -> Fields:
    """Fields in the one spelling that they are kept in, whatever units they were typed in."""
    fields = {}
    for name, value in typed.items():
        with blaming(name):
            fields[name] = _cleaned(name, _text(value))
    return fields


def _cleaned(name: str, text: str) -> str:
    if name not in FIELDS:
        raise InputError(f"an entry has no field {name[:40]!r}")
    if len(text) > (longest := _LONGEST.get(name, 1000)):
        raise InputError(f"the {name} has at most {longest:,} characters")
    lines = [" ".join(line.split()) for line in _UNPRINTABLE.sub("", text).strip().splitlines()]
    text = ("\n" if name == "note" else " ").join(lines)
    if name == "product" and was_never_run(text):
        return NEVER_RUN
    if text and name in (*CONDITIONS, "net_oh_per_t"):
        value, highest = read_value(name, text), HIGHEST.get(name, 1000)
        if value > highest or (value < 1e-3 and name in CONDITIONS):
            raise InputError(f"{text[:40]} cannot be the {name.split('_')[0]}")
        return _text(value)
    return text


def check(fields: Fields) -> None:
    """Refuse a whole entry if a reader of results could not take it."""
    with blaming("product"):
        outcome = outcome_of(fields["product"])
    for name in OSDAS:
        with blaming(name):
            resolve_osda(fields[name])
    with blaming("gel"):
        if not fields["gel"]:
            raise InputError("write the gel in moles, like 1 SiO2 : 0.2 TPAOH : 30 H2O")
        gel_of(fields)
    if outcome.kind == "framework" and says_it_failed(fields["note"]):
        raise InputError(
            f"the product is {fields['product']}, but the note says only {fields['note']!r}. "
            "Give what came out as the product, or say more in the note",
            "note",
        )


def gel_of(fields: Fields) -> LabGel:
    return _gel(fields["gel"], *(typed_text(fields[name]) for name in OSDAS))


@lru_cache(maxsize=20_000)
def _gel(formula: str, *osdas: str) -> LabGel:
    return gel_of_row(formula, [], osdas, is_plan=False)
