"""Which column of a lab's table says what came out, and whether another one denies it."""

import re
from collections.abc import Iterable, Iterator, Mapping

import pandas as pd

from zeodiff.data.lab.headings import AIMS, Heading
from zeodiff.data.outcomes import FAILURES, typed_outcome
from zeodiff.errors import InputError
from zeodiff.tables import texts

_RESULT = re.compile(r"(?i)xrd|diffract|phase|produ[ck]t|result|outcome|ergebnis|obtain|observ")
# "Amorphous" under one of these says nothing against the main product.
_BESIDE = re.compile(
    r"(?i)impurit|minor|second|side|by-?product|other|neben|[2-9]$|source|precursor|silica|seed"
    r"|\bgel\b|appear|calcin|steam|target|aim|expect|predict|likel|nearest|reason|denser|rival|risk"
)
_VERDICT = re.compile(r"(?i)success|worked|crystalli([nsz]e|nity)|formed|erfolg")
_NO = ("no", "n", "false", "nein", "0", "0%", "0 %", "✗", "✘")
_FAILED = re.compile(
    r"(?i)(x-?ray )?amorph(ous)?|fail(ed|ure)?|unsuccessful|no (crystals?|product|solids?)"
    r"|not crystalline|did not (work|crystalli[sz]e)|fehlgeschlagen"
)


def result_column(table: pd.DataFrame, headings: Mapping[str, Heading]) -> dict[str, str]:
    """The role "product", if a column such as `XRD pattern` mostly names phases."""
    for name, heading in headings.items():
        if heading.word not in AIMS and _is_result(heading):
            kinds = [_kind(text) for text in set(texts(table, name))]
            kinds = [kind for kind in kinds if kind != "pending"]
            if 2 * sum(kind in ("framework", *FAILURES) for kind in kinds) > len(kinds):
                return {"product": name}
    return {}


def denials(
    table: pd.DataFrame, headings: Mapping[str, Heading], names: Iterable[str]
) -> Iterator[tuple[int, str]]:
    """Each row in which one of these columns says that the synthesis failed, with its words."""
    for name in (name for name in names if not _BESIDE.search(headings[name].text)):
        is_result, is_verdict = _is_result(headings[name]), _VERDICT.search(headings[name].text)
        for row, text in texts(table, name).items():
            if (
                says_it_failed(text)
                or (is_verdict and text.lower() in _NO)
                or (is_result and _kind(text) in ("amorphous", "dense", "layered"))
            ):
                yield row, f"column {name} says {text[:40]!r}"


def says_it_failed(text: str) -> bool:
    return bool(_FAILED.fullmatch(text.rstrip(".!")))


def _is_result(heading: Heading) -> bool:
    return bool(_RESULT.search(heading.text)) and not _BESIDE.search(heading.text)


def _kind(text: str) -> str:
    if not re.search(r"[A-Za-z]{2}", text) or text.lower() in ("no", "none"):
        return "pending" if not text else ""
    try:
        return typed_outcome(text).kind
    except InputError:
        return ""
