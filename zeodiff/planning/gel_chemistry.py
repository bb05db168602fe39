"""Which elements to make a framework of, when only its structure was given."""

from dataclasses import dataclass, replace
from functools import lru_cache

from zeodiff.cautions import Caution, note
from zeodiff.chemistry.composition_classes import CLASSES, possible_classes
from zeodiff.chemistry.framework import Framework
from zeodiff.chemistry.names import Material
from zeodiff.chemistry.oxides import FRAMEWORK_FORMERS
from zeodiff.chemistry.target import Target
from zeodiff.docking.ranking.ranker import load_osda_ranker
from zeodiff.planning.selection.element_checks import has_odd_rings
from zeodiff.planning.wishes import Wishes

HOUSES = {
    "IZA1": "all-silica frameworks",
    "IZA2": "silicates with heteroatoms",
    "IZA3": "frameworks without silicon",
}
_LEAST_SHARE = 0.1  # of a known framework's papers, for a chemistry to be a usual way to it


@dataclass(frozen=True)
class Chemistry:
    """A gel has all of `present`, may have the `optional`, and has others only on request.

    To ask for an element of `barred` is to ask for another chemistry.
    """

    name: str
    present: frozenset[str]
    optional: frozenset[str]
    barred: frozenset[str]

    def allows(self, wishes: Wishes) -> bool:
        asked = wishes.constraints()
        in_ratios = {part for quantity in asked.bounds for part in quantity.split("/")}
        wanted = {*asked.present, *in_ratios}.difference(asked.absent)
        return self.barred.isdisjoint(wanted) and self.present.isdisjoint(asked.absent)

    def is_usual_for(self, code: str | None) -> bool:
        """By the papers on a known framework. Any chemistry is, where there are none."""
        record = load_osda_ranker().record
        own = possible_classes(self.present, self.barred)
        if code not in record.frameworks:
            return True
        row = record.frameworks.index(code)
        return record.papers(own)[row].sum() >= _LEAST_SHARE * record.papers(CLASSES)[row].sum()

    def imposed_on(self, target: Target) -> Target:
        name = target.framework.name
        material = Material(name, target.framework.code or name, self.present, self.optional)
        return replace(target, material=material)


def _chemistry(name: str, present: str, optional: str, barred: str) -> Chemistry:
    return Chemistry(name, *(frozenset(text.split()) for text in (present, optional, barred)))


_HETEROATOMS = " ".join(element for element in FRAMEWORK_FORMERS if element != "Si")
_PURE_SILICA = _chemistry("pure silica", "Si", "", _HETEROATOMS)
_SILICATE = _chemistry("silicates", "Si", "Al B Ge Zn", "P")
_PHOSPHATE = _chemistry("aluminophosphates", "Al P", "Co Mg Zn", "Si Ge B")
_GERMANATE = _chemistry("germanates or germanosilicates", "Ge", "Si", "Al P B")


@lru_cache(maxsize=16)
def _house_of(framework: Framework) -> str:
    """As a ranking gives it; "" for a structure that cannot be ranked."""
    from zeodiff.screening.ranking import rank_structures

    house = rank_structures(framework, keep_structures=0, workers=1).table["house"].iloc[0]
    return house if house in HOUSES else ""


def with_likely_chemistry(
    target: Target, wishes: Wishes, house: str = ""
) -> tuple[Target, list[Caution]]:
    """The target with the composition that its house implies, and a note that says why.

    Without a ranking's `house`, a new framework is ranked here, and a known one is left to its
    papers. A material's name and the chemist's wishes go before any house.
    """
    code = target.framework.code
    if target.material or not (house := house or ("" if code else _house_of(target.framework))):
        return target, []
    verdict = f"The ranker puts {target.title} among the {HOUSES[house]} ({house})"
    likeliest = {"IZA1": _PURE_SILICA, "IZA2": _SILICATE, "IZA3": _PHOSPHATE}[house]
    if likeliest is _PHOSPHATE and has_odd_rings(target):
        verdict += ", and Al and P cannot alternate round its odd rings"
        likeliest = _GERMANATE

    if not likeliest.allows(wishes):
        if _SILICATE.allows(wishes) and not code:
            target = _SILICATE.imposed_on(target)
        return target, [note(f"{verdict}, but the gels have the elements that you asked for.")]
    if not likeliest.is_usual_for(code):
        return target, [note(f"{verdict}, but few papers make it so, and the gels follow them.")]
    why = f"{verdict}, so the gels are {likeliest.name}. That is a guess from its structure"
    return likeliest.imposed_on(target), [note(f"{why}: require an element for another chemistry.")]
