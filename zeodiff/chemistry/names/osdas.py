"""From whatever a chemist types for an OSDA to its key, and back to a name."""

import re
from dataclasses import dataclass
from functools import cache

from rdkit import Chem, rdBase

from zeodiff.chemistry.names.spelling import near_matches, plain, shipped_rows
from zeodiff.chemistry.osda import osda_key
from zeodiff.chemistry.reagents.salts import ANIONS, Salt, charge_of, salt_in, salt_with
from zeodiff.errors import InputError

NO_OSDA = {"none", "noosda", "osdafree", "templatefree", "organicfree"}

# Each of these is in common use for more than one OSDA.
AMBIGUOUS = {
    "tea": "TEAOH or TEA+ for tetraethylammonium, Et3N for triethylamine, "
    "or TEOA for triethanolamine",
    "mor": "morpholine if you mean the amine (MOR is also a framework)",
    "ipa": "isopropylamine, or CC(C)O for isopropanol",
}

_COMMON_ANIONS = ("OH", "Br", "Cl", "I", "F")
_ENDINGS = {
    plain(ending): symbol
    for symbol, anion in ANIONS.items()
    for ending in (symbol, f"{symbol}2", anion.name, f"di{anion.name}", *anion.synonyms)
}
# As in CTAB, TPAB, TEAH and TMAC.
_ENDINGS |= {"b": "Br", "c": "Cl", "h": "OH"}
_AMINE_ENDINGS = {
    plain(ending): ".".join([symbol] * count)
    for symbol in ("Br", "Cl", "I", "F")
    for count, prefix in enumerate(("", "di", "tri"), 1)
    for ending in (f"{prefix}hydro{ANIONS[symbol].name}", f"{count if prefix else ''}H{symbol}")
}
_INORGANIC = re.compile(
    r"(li|na|k|rb|cs|mg|ca|sr|ba|nh4|lithium|sodium|potassium|rubidium|ca?esium|magnesium|calcium"
    rf"|strontium|barium|ammonium)(2?\+|2?o|ions?|{'|'.join(map(re.escape, _ENDINGS))})?"
)


@dataclass(frozen=True)
class _Entry:
    name: str
    smiles: str
    abbreviations: tuple[str, ...]
    synonyms: tuple[str, ...]


@cache
def _entries() -> list[_Entry]:
    def listed(cell: str) -> tuple[str, ...]:
        return tuple(filter(None, cell.split(";")))

    return [
        _Entry(row["name"], row["smiles"], listed(row["abbreviations"]), listed(row["synonyms"]))
        for row in shipped_rows("osda_names.tsv")
    ]


@cache
def _spellings() -> dict[str, tuple[_Entry, str | None]]:
    """Every accepted spelling, with its OSDA and the counter-ion that it names."""
    bare: dict[str, tuple[_Entry, str | None]] = {}
    salts: dict[str, tuple[_Entry, str | None]] = {}
    for entry in _entries():
        for name in (entry.name, *entry.abbreviations, *entry.synonyms):
            bare[plain(name)] = (entry, None)
            if "+" in entry.smiles:
                stem = plain(name).rstrip("+")
                bare[f"{stem}+"] = bare[f"{stem}2+"] = (entry, None)
                salts |= {stem + ending: (entry, anion) for ending, anion in _ENDINGS.items()}
            elif "N" in entry.smiles.upper():
                salts |= {plain(name) + end: (entry, acid) for end, acid in _AMINE_ENDINGS.items()}
    return salts | bare


def _named(text: str) -> tuple[_Entry, str | None] | None:
    return _spellings().get(plain(text))


def is_osda_name(text: str) -> bool:
    return _named(text) is not None


def _is_smiles(text: str) -> bool:
    # RDKit reads "tetra ethyl" up to the space, and an abbreviation such as BPS as three atoms.
    if re.search(r"\s", text) or re.fullmatch(r"[BCFINOPS]*[BI][BCFINOPS]*|[FNOPS]{2,}", text):
        return False
    with rdBase.BlockLogs():
        return Chem.MolFromSmiles(text, sanitize=False) is not None


def resolve_osda(text: str) -> str:
    """The key of the OSDA that a name, an abbreviation or a SMILES means; "" for "none"."""
    if not isinstance(text, str):  # such as the NaN of an empty cell in a DataFrame
        raise InputError(f'an OSDA is a name, a SMILES or "none", not {text!r}')
    text = text.strip()
    spelling = plain(text)
    if spelling in AMBIGUOUS:
        raise InputError(f"The OSDA {text!r} is ambiguous. Write {AMBIGUOUS[spelling]}.")
    if named := _named(text):
        return osda_key(named[0].smiles)
    if not text or spelling in NO_OSDA:
        return ""
    if _is_smiles(text):
        return osda_key(text)
    if _INORGANIC.fullmatch(spelling):
        raise InputError(
            f"{text} is inorganic, and an OSDA is an organic molecule. "
            'For a gel without one, the OSDA is "none".'
        )
    common = (None, *_COMMON_ANIONS)
    names = {known: e.name for known, (e, anion) in _spellings().items() if anion in common}
    near = near_matches(spelling, names) if len(spelling) < 100 else []
    hint = f"Did you mean {' or '.join(near)}?" if near else "Any OSDA can be given as a SMILES."
    raise InputError(f"The OSDA {text[:100]!r} is neither a known name nor a valid SMILES. {hint}")


def typed_salt(text: str) -> Salt:
    """The anions, acids and water of crystallisation that were typed with an OSDA."""
    key = resolve_osda(text)
    if named := _named(text):
        return salt_with(key, named[1] or "")
    return salt_in(text.strip(), key) if key else Salt()


def counter_ion(text: str) -> str | None:
    """The anion that was typed with an OSDA: "Br" for TPABr, "Cl" for Et3N·HCl, or None.

    One that has no symbol, or a mixture, is given as a SMILES.
    """
    return typed_salt(text).anion(charge_of(resolve_osda(text))) or None


@cache
def _by_key() -> dict[str, _Entry]:
    return {osda_key(entry.smiles): entry for entry in _entries()}


def named_osdas() -> list[str]:
    """The keys of the OSDAs that have a name here, the quaternary workhorses first."""
    return list(_by_key())


def osda_name(key: str) -> str | None:
    """The common name of the OSDA with this key, if it has one."""
    entry = _by_key().get(key)
    return entry.name if entry else None


def osda_label(key: str) -> str | None:
    """Its shortest unambiguous name, which `resolve_osda` reads back."""
    entry = _by_key().get(key)
    return (*entry.abbreviations, entry.name)[0] if entry else None
