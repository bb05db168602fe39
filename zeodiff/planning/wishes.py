"""A chemist's requirements, as typed, and the constraints that they come to."""

import math
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import pandas as pd
from rdkit import Chem

from zeodiff.chemistry.gel import ALKALIS, COMPONENTS, CONDITIONS, ELEMENTS
from zeodiff.chemistry.names import Material, resolve_osda
from zeodiff.chemistry.names.spelling import near_matches, plain
from zeodiff.chemistry.oxides import FRAMEWORK_FORMERS, number_text, parse_oxide
from zeodiff.chemistry.reagents.reagent import charge_of
from zeodiff.data.routes import TEMPERATURE_UNITS_C, TIME_UNITS_H
from zeodiff.errors import InputError
from zeodiff.planning.constraints import Constraints
from zeodiff.storage.tables import numbers

Bounds = dict[str, tuple[float, float]]

_CONDITION_NAMES = {
    **dict.fromkeys(["temperature", "temperaturec", "temp"], "temperature_C"),
    **dict.fromkeys(["time", "timeh"], "time_h"),
}
_UNITS = {"temperature_C": TEMPERATURE_UNITS_C, "time_h": TIME_UNITS_H}
_OTHER_NAMES = {
    "fluoride": "F", "hydroxide": "OH", "water": "H2O", "osda": "SDA", "osda2": "SDA2",
    "aluminum": "Al", "aluminium": "Al", "alumina": "Al", "silica": "Si", "phosphate": "P",
    "cesium": "Cs", "caesium": "Cs",
}  # fmt: skip
# The model draws only amounts of these, so a recipe has them when the chemist names them.
_NAMED_BY = {"SDA2": "--osda2", "solvent": "--solvent", "acid": "--acid"}
# With or without these, it is another material, not a variant of the one named.
_DEFINING = frozenset({"Si", "Al", "P"})
_WATER_CRITICAL_C = 374


@cache
def _component_names() -> dict[str, str]:
    table = Chem.GetPeriodicTable()
    words = {table.GetElementName(table.GetAtomicNumber(e)).lower(): e for e in (*ELEMENTS, "F")}
    return {name.lower(): name for name in COMPONENTS} | words | _OTHER_NAMES


def _component(text: str) -> tuple[str, int]:
    """A component, and how many of it one of what was typed holds: ("Al", 2) for Al2O3."""
    if plain(text) in ("hf", "nh4f") and text.strip() != "Hf":
        raise InputError(
            f"{text} is a reagent. Write F for fluoride in any form, or choose the form with "
            "--reagent NH4F or --reagent HF"
        )
    if found := _component_names().get(plain(text)):
        return found, 1
    if oxide := parse_oxide(text):
        return oxide
    near = near_matches(plain(text[:100]), _component_names())
    hint = f"Did you mean {' or '.join(near)}?" if near else "Name an element, F or an oxide."
    raise InputError(f"{text[:100]!r} is not a component of a gel. {hint}")


def _names(texts: Iterable[str]) -> list[str]:
    listed = [texts] if isinstance(texts, str) else texts
    return [name.strip() for text in listed for name in text.split(",") if name.strip()]


def _quantity(text: str) -> tuple[str, float]:
    """A quantity's name in atoms, and the factor that converts a value typed for it."""
    if condition := _CONDITION_NAMES.get(plain(text)):
        return condition, 1.0
    parts = unicodedata.normalize("NFKC", text).replace(":", "/").split("/")
    if len(parts) != 2:
        raise InputError(
            f"{text[:100]!r} is not temperature, time, or a ratio such as Si/Al, Na/T or H2O/SiO2"
        )
    top, top_atoms = _component(parts[0])
    bottom, bottom_atoms = ("T", 1) if plain(parts[1]) == "t" else _component(parts[1])
    return f"{top}/{bottom}", top_atoms / bottom_atoms


def _value(name: str, typed: str | float) -> float:
    try:
        value = numbers(pd.DataFrame({name: [str(typed).strip()]}), name, _UNITS.get(name)).iloc[0]
    except InputError as error:
        raise InputError(f"{name}: {str(error).split(': ', 1)[1]}") from None
    if not value >= 0:
        raise InputError(f"{name} needs a number that is not negative, not {typed!r}")
    return float(value)


def bound_text(name: str, low: float, high: float) -> str:
    label, unit = {"temperature_C": ("", " °C"), "time_h": ("", " h")}.get(name, (f"{name} ", ""))
    first, last = number_text(low, 4), number_text(high, 4)
    if low == high:
        return f"{label}{first}{unit}"
    if high == math.inf:
        return f"{label}at least {first}{unit}"
    return f"{label}at most {last}{unit}" if low == 0 else f"{label}{first} to {last}{unit}"


@dataclass(frozen=True)
class Wishes:
    """As on the command line: `Wishes(without=["F"], maximum={"temperature": 160, "time": "7 d"})`.

    A ratio may be of atoms (Si/Al), of oxides (SiO2/Al2O3) or per T atom (Na/T).
    """

    require: Sequence[str] = ()
    without: Sequence[str] = ()
    fixed: Mapping[str, str | float] = field(default_factory=dict)
    minimum: Mapping[str, str | float] = field(default_factory=dict)
    maximum: Mapping[str, str | float] = field(default_factory=dict)
    osda2: str = ""
    solvent: str = ""
    acid: str = ""

    def __post_init__(self) -> None:
        if self.osda2 and not resolve_osda(self.osda2):
            raise InputError("leave out --osda2 for a gel with no second OSDA")

    def _named(self) -> set[str]:
        names = {"SDA2": self.osda2, "solvent": self.solvent, "acid": self.acid}
        return {component for component, name in names.items() if name}

    def _required(self) -> set[str]:
        if any(plain(name).startswith("alkali") for name in _names(self.require)):
            raise InputError(f"say which alkali to require: one of {', '.join(ALKALIS)}")
        return {_component(name)[0] for name in _names(self.require)}

    def _excluded(self) -> set[str]:
        return {
            component
            for name in _names(self.without)
            for component in (ALKALIS if plain(name).startswith("alkali") else _component(name)[:1])
        }

    def _bounds(self) -> Bounds:
        bounds: Bounds = {}
        for given, below, above in (
            (self.fixed, True, True),
            (self.minimum, True, False),
            (self.maximum, False, True),
        ):
            for typed, text in given.items():
                name, factor = _quantity(typed)
                value = _value(name, text) * factor
                low, high = bounds.get(name, (0.0, math.inf))
                bounds[name] = (
                    max(low, value) if below else low,
                    min(high, value) if above else high,
                )
        return bounds

    def in_words(self, material: Material | None = None) -> list[str]:
        excluded, bounds, composition = self._excluded(), self._bounds(), []
        if material:
            held = [element for element in FRAMEWORK_FORMERS if element in material.present]
            composition = [f"a framework of {' + '.join(held)}"]
            bounds |= _usual_si_al(material, bounds)
        if excluded >= set(ALKALIS):
            excluded = excluded - set(ALKALIS) | {"alkali"}
        named = filter(None, (self.osda2, self.solvent, self.acid))
        return [
            *composition,
            *(f"with {name}" for name in (*sorted(self._required()), *named)),
            *(f"no {name}" for name in sorted(excluded)),
            *(bound_text(name, *ends) for name, ends in bounds.items()),
        ]

    def constraints(self, material: Material | None = None, osda: str = "") -> Constraints:
        """These wishes together with the composition that a material's name implies.

        `osda` is a key. Only a cation can be an ionic liquid, and so do without water.
        """
        present, absent, bounds = self._required(), self._excluded(), self._bounds()
        if bounds.get("temperature_C", (0,))[0] > _WATER_CRITICAL_C:
            raise InputError(
                f"water is no liquid above {_WATER_CRITICAL_C} °C. Temperatures are in °C; "
                "for kelvin, write 423K"
            )
        ratios = (name for name, ends in bounds.items() if name not in CONDITIONS and ends[1] > 0)
        mentioned = present | {part for name in ratios for part in name.split("/")}
        for component, flag in _NAMED_BY.items():
            if component in mentioned - self._named():
                raise InputError(f"a recipe has to name its {component}: give {flag} NAME")
        present |= self._named()
        absent |= {*_NAMED_BY, "SDA3"} - self._named()
        dry = "H2O" in absent or any(n.startswith("H2O/") and b[1] == 0 for n, b in bounds.items())
        if not (dry or self.solvent or (osda and charge_of(osda) > 0)):
            present.add("H2O")
        if material:
            _check_material(material, present, absent)
            present |= material.present
            absent |= _foreign(material) - (mentioned - _DEFINING)
            bounds |= _usual_si_al(material, bounds)
        return Constraints(frozenset(present), frozenset(absent), bounds)


def _foreign(material: Material) -> set[str]:
    return set(FRAMEWORK_FORMERS) - material.present - material.optional


def _usual_si_al(material: Material, bounds: Bounds) -> Bounds:
    """The material's range of Si/Al, which gives way where the chemist has asked for another."""
    others = [name for name in bounds if "Al" in name.split("/") and name != "Si/Al"]
    if material.gel_si_al is None or others:
        return {}
    asked = bounds.get("Si/Al", (0.0, math.inf))
    low, high = max(asked[0], material.gel_si_al[0]), min(asked[1], material.gel_si_al[1])
    return {"Si/Al": (low, high)} if low < high else {}


def _check_material(material: Material, present: set[str], absent: set[str]) -> None:
    instead = f"For another composition, give the framework code, {material.framework}"
    if clash := material.present & absent:
        raise InputError(f"{material.name} has {', '.join(sorted(clash))}. {instead}")
    if foreign := _foreign(material) & present & _DEFINING:
        raise InputError(f"{material.name} has no {', '.join(sorted(foreign))}. {instead}")
