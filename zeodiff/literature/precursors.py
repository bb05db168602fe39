"""What a route's free-text list of precursors says about it."""

import re
from functools import cache

from zeodiff.chemistry.codes import known_codes
from zeodiff.chemistry.names import find_material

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
    "fluoride": {
        "HF": r"\bHF\b|hydrofluoric|hydrogen fluoride",
        "NH4F": r"NH4F|ammonium fluoride",
        "alkali fluoride": r"\b(Na|K)F\b|(sodium|potassium) fluoride",
    },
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
        if len(word) > 3 and (material := find_material(word)):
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
