"""Refuse a lab's table whose gels would be read without one of their parts."""

import re
import unicodedata
from collections.abc import Iterator

import pandas as pd

from zeodiff.chemistry.gel import ELEMENTS
from zeodiff.data.lab.columns import LabColumns
from zeodiff.data.lab.headings import ANALYSIS, Heading
from zeodiff.data.lab.labels import parse_term
from zeodiff.errors import InputError

_NO_AMOUNT = re.compile(
    r"(?i)yield|seed|wash|exchang|loading|uptake|conver|selectiv|\blot\b|purity|assay|source|note"
    r"|ppm"
)
_WORDS = {
    "alumin|boehmite|catapal|(?-i:SAR)\\b": "Al", "sodium|natrium|water ?glass": "Na",
    "potassium|kalium": "K", "lithium": "Li", "\\w*fluor": "F", "germani": "Ge",
    "bor(ic|on|ax)": "B", "titani": "Ti", "phosphor": "P",
}  # fmt: skip
# As a heading, each is more often a volume, a yield or a weight.
_OTHER_MEANINGS = ("V", "Y", "W")


def check_columns(columns: LabColumns, needs_product: bool, optional: tuple[str, ...] = ()) -> None:
    path, amounts = columns.table.attrs["path"], columns.amounts
    terms = [term for amount in amounts.values() for term in (amount.top, amount.bottom or {})]
    alone = [species for term in terms if len(term) == 1 for species in term]
    names_osda = any(species.organic and not species.brings for species in alone)
    wanted = {
        "the product": "product" in columns.texts or not needs_product,
        "the gel": bool(columns.gel_names),
        # Or an OSDA under a heading that we don't know would pass for none.
        "the osda (write none for none)": names_osda
        or columns.masses
        or columns.texts.keys() & {"osda", "gel"},
        **{name: name in (*columns.conditions, *optional) for name in ("temperature_C", "time_h")},
    }
    if missing := [name for name, present in wanted.items() if not present]:
        unused = ", ".join(repr(name[:30]) for name in columns.unused[:12])
        raise InputError(
            f"{path} has no column for {' or '.join(missing)}. "
            + (f"These are not used: {unused}. " if unused else "")
            + "The lab template is a table to start from."
        )
    brought = {element for species in alone for element in species.brings}
    for name, amount in amounts.items():
        if sum(s not in alone and brought.isdisjoint(s.brings) for s in amount.top) > 1:
            raise InputError(f"{path}, column {name}: no column says how this sum is shared")
    order = list(columns.headings)
    places = [order.index(name) for name in amounts]
    for name in order[min(places) : max(places)] if places else []:
        if not columns.headings[name].text and columns.holds_numbers(name):
            raise InputError(f"{path}: {name} has numbers, among those of the gel; head it")


def check_gels(columns: LabColumns, gels: pd.DataFrame) -> None:
    """An unused column, such as NaOH (g), must not be the only sign of a component.

    Faults are recorded in `columns`.
    """
    path, held = columns.table.attrs["path"], gels.select_dtypes("number").ne(0).any()
    for name in columns.unused:
        lacking = [part for part in _mentioned(columns.headings[name]) if not held[part]]
        cells = columns.table.loc[gels.index, name].items() if lacking else ()
        for row in (row for row, cell in cells if _is_positive(cell)):
            columns.faults.setdefault(
                row,
                f"{path}, column {name}: it is not read as moles, and no other column gives the "
                f"gels any {lacking[0]}. Give that in moles or as a molar ratio, under a heading "
                "like Al2O3 or Na/Si. If it was not in the gel, add the word note to the heading",
            )
    for name in (name for name in columns.amounts if name in _OTHER_MEANINGS):
        for row in gels.index[gels[name] > gels[["Si", "P", "Ge"]].sum(axis=1)]:
            columns.faults.setdefault(
                row,
                f"{path}, row {row}: the gel would have more of the element {name} "
                "than of Si, P and Ge. Rename that column, to its oxide if it is the element",
            )


def _is_positive(cell: object) -> bool:
    return bool(re.match(r"~?[0.,]*[1-9]", str(cell)))


def _mentioned(heading: Heading) -> Iterator[str]:
    """The components that a heading names, unless it is plainly no amount in the gel."""
    text = unicodedata.normalize("NFKC", heading.text)
    if ANALYSIS.search(f"{heading.group} {text}") or _NO_AMOUNT.search(text):
        return
    yield from (part for word, part in _WORDS.items() if re.search(rf"(?i)\b({word})", text))
    is_loading = "wt" in text + heading.unit
    for typed in re.findall(r"\w*\(OH\)\d|[^\W_]+", text):
        word = re.sub(r"(?<=\w)0", "O", re.sub(r"^A[1I](?=2)", "Al", typed))  # Al203, A12O3
        is_element = word in ELEMENTS and len(word) == 2 and word not in ("In", "As", "Co")
        is_formula = len(word) > 2 or word == "HF"
        for species in (
            (parse_term(word) or {}) if is_formula or (is_element and not is_loading) else {}
        ):
            is_osda = species.organic and not species.brings
            yield from ["SDA"] if is_osda else species.brings.keys() & {*ELEMENTS, "F", "SDA"}
