"""One gel, from a chemist's statements about it or from its written formula."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from zeodiff.chemistry.gel import COMPONENTS, T_ATOMS
from zeodiff.chemistry.names import counter_ion, resolve_osda
from zeodiff.chemistry.reagents.reagent import charge_of
from zeodiff.data.lab.equations import Statement, solve_moles
from zeodiff.data.lab.labels import Species, parse_term
from zeodiff.errors import InputError

OSDA_ROLES = ("SDA", "SDA2", "SDA3")
_MAX_FORMULA_LENGTH = 1000
_PART = re.compile(r"(\d+(?:[.,]\d+)?|\.\d+)?\s*(.+)")
_IN_DOUBT = re.compile(r"[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Organic:
    key: str
    anion: str = ""


@dataclass(frozen=True)
class LabGel:
    per_t: dict[str, float]  # every component; NaN is unreported
    osdas: dict[str, Organic]  # by role
    moles: dict[Species, float]  # as stated


def formula_statements(formula: str) -> list[Statement]:
    """From such as "1 SiO2 : 0.03 Al2O3 : 0.2 TPAOH : 30 H2O"."""
    if len(formula) > _MAX_FORMULA_LENGTH:
        raise InputError(f"a gel's formula has at most {_MAX_FORMULA_LENGTH:,} characters")
    statements = []
    for part in filter(None, map(str.strip, unicodedata.normalize("NFKC", formula).split(":"))):
        found = _PART.fullmatch(part)
        term = parse_term(found[2]) if found else None
        if not found or not term or _IN_DOUBT.fullmatch(found[1] or ""):
            raise InputError(
                f"cannot read {part[:60]!r} in the gel. Write it like 1 SiO2 : 0.2 TPAOH : 30 H2O, "
                "with decimal points, and SDA for an OSDA that has no unambiguous name"
            )
        statements.append(
            Statement(found[2], term, None, float((found[1] or "1").replace(",", ".")))
        )
    return statements


def lab_gel(statements: Sequence[Statement], typed_osdas: Sequence[str] = ()) -> LabGel:
    """`typed_osdas` are the names or SMILES of SDA, SDA2 and SDA3, or ""."""
    moles = solve_moles(statements)
    amounts = dict.fromkeys(COMPONENTS, 0.0)
    osdas = {
        role: Organic(key, counter_ion(typed) or "")
        for role, typed in zip(OSDA_ROLES, typed_osdas, strict=False)
        if (key := resolve_osda(typed))
    }
    hydroxide = sum(species.hydroxide * amount for species, amount in moles.items())
    for species, amount in moles.items():
        role = _role(species, osdas)
        for name, count in ({role: 1.0} if role else species.brings).items():
            amounts[name] += count * amount
        if role:
            osdas[role] = osda = Organic(osdas[role].key, species.anion or osdas[role].anion)
            anions = amount * max(charge_of(osda.key), 0)
            hydroxide += anions * (osda.anion in ("", "OH"))
            amounts["F"] += anions * (species.anion == "F")
    stated = {species.organic or species.name for s in statements for species in s.top}
    if "OH" not in stated:
        amounts["OH"] = max(hydroxide, 0)
    if not stated & {"H2O"} and not any(species.name == "H2O" for species in moles):
        amounts["H2O"] = np.nan
    for role, osda in list(osdas.items()):
        if amounts[role] == 0 and stated & {role, osda.key}:
            del osdas[role]  # a control without it
        elif amounts[role] == 0:
            amounts[role] = np.nan
    if not any(amounts[element] for element in ("Si", "P", "Ge", "As")):
        raise InputError("the gel has no Si, P or Ge; is a value missing?")
    t_atoms = sum(amounts[element] for element in T_ATOMS)
    per_t = {name: amount / t_atoms for name, amount in amounts.items()}
    return _closed_up(per_t, osdas, moles)


def _role(species: Species, osdas: dict[str, Organic]) -> str | None:
    """The OSDA that a species is, if any. One that its label names takes a free role."""
    if species.name in OSDA_ROLES:
        if species.name not in osdas:
            column = "o" + species.name.lower()
            raise InputError(f"the gel has {species.name}, but no {column} says what that is")
        return species.name
    for role, osda in osdas.items():
        if osda.key == species.organic:
            return role
    if species.brings:
        return None
    free = next((role for role in OSDA_ROLES if role not in osdas), None)
    if not free:
        raise InputError("a gel can have at most three OSDAs")
    osdas[free] = Organic(species.organic)
    return free


def _closed_up(
    per_t: dict[str, float], osdas: Mapping[str, Organic], moles: dict[Species, float]
) -> LabGel:
    """A second OSDA without a first is the first."""
    moved = dict(zip(OSDA_ROLES, sorted(osdas), strict=False))
    amounts = dict.fromkeys(OSDA_ROLES, 0.0) | {new: per_t[old] for new, old in moved.items()}
    return LabGel(per_t | amounts, {new: osdas[old] for new, old in moved.items()}, moles)
