"""Broad classes of composition, between which an OSDA's success does not simply carry over."""

from collections.abc import Collection
from itertools import combinations

from zeodiff.chemistry.oxides import FRAMEWORK_FORMERS

SILICATES = ("pure silica", "aluminosilicate", "borosilicate", "germanosilicate", "metallosilicate")
PHOSPHATES = ("AlPO", "SAPO", "metal phosphate")
IN_FLUORIDE = " in fluoride"
CLASSES = tuple(name + medium for name in (*SILICATES, *PHOSPHATES) for medium in ("", IN_FLUORIDE))
# One element for each branch of `composition_class`. Ti stands for every other metal.
_DECIDING = ("Si", "Al", "P", "Ge", "B", "Ti", "F")


def composition_class(elements: Collection[str]) -> str:
    """The class of a gel that holds these elements, or "" if none of them forms a framework.

    >>> composition_class({"Si", "Al", "P"}), composition_class({"Si", "Na", "F"})
    ('SAPO', 'pure silica in fluoride')
    """
    formers = set(FRAMEWORK_FORMERS).intersection(elements)
    if "P" in formers and formers != {"Si", "P"}:
        plain = {frozenset({"Al", "P"}): "AlPO", frozenset({"Si", "Al", "P"}): "SAPO"}
        name = plain.get(frozenset(formers), "metal phosphate")
    elif "Ge" in formers:
        name = "germanosilicate"
    elif "Si" not in formers:
        return ""
    elif "B" in formers:
        name = "borosilicate"
    elif "Al" in formers:
        name = "aluminosilicate"
    else:
        name = "metallosilicate" if formers - {"Si", "P"} else "pure silica"
    return name + IN_FLUORIDE * ("F" in elements)


def possible_classes(present: Collection[str], absent: Collection[str]) -> frozenset[str]:
    """The classes open to a gel that holds all of `present` and none of `absent`."""
    free = [element for element in _DECIDING if element not in absent]
    extras = (extra for size in range(len(free) + 1) for extra in combinations(free, size))
    return frozenset(composition_class({*present, *extra}) for extra in extras) - {""}
