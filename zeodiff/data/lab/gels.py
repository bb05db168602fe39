"""One gel, from a chemist's statements about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from zeodiff.chemistry.gel import COMPONENTS, T_ATOMS
from zeodiff.chemistry.names import counter_ion, resolve_osda
from zeodiff.chemistry.reagents.salts import charge_of
from zeodiff.data.lab.equations import Statement, solve_moles
from zeodiff.data.lab.labels import Species
from zeodiff.errors import InputError

OSDA_ROLES: tuple[str, ...] = ("SDA", "SDA2", "SDA3")


@dataclass(frozen=True)
class Organic:
    key: str
    anion: str = ""


@dataclass(frozen=True)
class LabGel:
    per_t: dict[str, float]  # every component; NaN is unreported
    osdas: dict[str, Organic]  # by role
    moles: dict[Species, float]  # as stated


def lab_gel(
    statements: Sequence[Statement], typed_osdas: Sequence[str] = (), salts_apart: bool = False
) -> LabGel:
    """`typed_osdas` are the names or SMILES of SDA, SDA2 and SDA3, or "".

    With `salts_apart`, TPAOH and TPABr take a role each, as they must to be weighed.
    """
    moles = solve_moles(statements)
    amounts = dict.fromkeys(COMPONENTS, 0.0)
    osdas = {
        role: osda
        for role, typed in zip(OSDA_ROLES, typed_osdas, strict=False)
        if (osda := _organic(typed)).key
    }
    hydroxide = sum(species.hydroxide * amount for species, amount in moles.items())
    # SDA goes first, to keep the anion that was typed with its name.
    for species, amount in sorted(moles.items(), key=lambda item: item[0].name not in OSDA_ROLES):
        role = _role(species, osdas)
        if role and salts_apart and amounts[role] and species.anion != osdas[role].anion:
            role = _free_role(osdas[role].key, osdas)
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


@lru_cache(maxsize=4096)
def _organic(typed: str) -> Organic:
    return Organic(resolve_osda(typed), counter_ion(typed) or "")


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
    return None if species.brings else _free_role(species.organic, osdas)


def _free_role(key: str, osdas: dict[str, Organic]) -> str:
    free = next((role for role in OSDA_ROLES if role not in osdas), None)
    if not free:
        raise InputError("a gel can have at most three OSDAs")
    osdas[free] = Organic(key)
    return free


def _closed_up(
    per_t: dict[str, float], osdas: Mapping[str, Organic], moles: dict[Species, float]
) -> LabGel:
    """A second OSDA without a first is the first."""
    moved = dict(zip(OSDA_ROLES, sorted(osdas), strict=False))
    amounts = dict.fromkeys(OSDA_ROLES, 0.0) | {new: per_t[old] for new, old in moved.items()}
    return LabGel(per_t | amounts, {new: osdas[old] for new, old in moved.items()}, moles)
