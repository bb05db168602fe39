"""What a route's free-text list of precursors says about it."""

import re
from functools import cache

from zeodiff.chemistry.codes import known_codes
from zeodiff.chemistry.names import find_material

# The word itself, and the trade names of the Y zeolites that interzeolite conversions start from.
_ZEOLITE = re.compile(r"(?i)zeolit|\bUSY|\bCBV|\bHSZ|\bLZ-?Y?-?\d|HUA\b|\bHUA|HOA\b|\bN(a|H4)-?Y\b")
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
def _is_zeolite(item: str) -> bool:
    words = re.findall(r"[A-Za-z]+(?:-\d+)?", item)
    codes = set(known_codes())
    return bool(_ZEOLITE.search(item)) or any(
        word in codes or (len(word) > 3 and find_material(word)) for word in words
    )


def starting_zeolites(precursors: str) -> list[str]:
    """The precursors that are zeolites themselves, as the paper names them."""
    return [item for item in _items(precursors) if _is_zeolite(item)]


def named_solvents(precursors: str) -> list[str]:
    return [name for name, pattern in _SOLVENTS.items() if re.search(pattern, precursors, re.I)]
