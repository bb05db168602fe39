"""Amounts and ratios, in any mixture, as equations for the moles of each species in a gel."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from zeodiff.chemistry.gel import T_ATOMS
from zeodiff.data.lab.labels import ALL_T, Species, Term, total_of
from zeodiff.errors import InputError

# Ratios that repeat one another, such as Si/Al beside Al/T, are typed to two or three figures.
_AGREEMENT = 0.03


@dataclass(frozen=True)
class Statement:
    """`top` is `value` moles or, with a `bottom`, `value` times that."""

    label: str
    top: Term
    bottom: Term | None
    value: float


def solve_moles(statements: Sequence[Statement]) -> dict[Species, float]:
    """Moles of each species that is present. What no statement mentions is absent."""
    for statement in statements:
        if statement.value < 0 or (math.isinf(statement.value) and not statement.bottom):
            raise InputError(f"{statement.label} cannot be {statement.value:g}")
    present = _present(statements)
    equations = [s for s in statements if 0 < s.value < math.inf]
    # In "NaOH/Si, H2O/Na" the total is no further source of sodium, but beside "Na/Si" it is.
    compounds_first = [
        s for s in present if not (s.is_total and any(o != s and _share(s, o) for o in present))
    ]
    if compounds_first != present:
        with suppress(InputError):
            return _solve(equations, compounds_first)
    return _solve(equations, present)


def _solve(equations: Sequence[Statement], present: Sequence[Species]) -> dict[Species, float]:
    def counts(term: Term) -> np.ndarray:
        return np.array([sum(n * _share(of, s) for of, n in term.items()) for s in present])

    t_atoms = counts({total_of(ALL_T): 1})
    if not t_atoms.any():
        raise InputError(
            "the gel has no Si, Al, P or other T atom (for no Al, Si/Al is inf or empty, not 0)"
        )
    rows = [counts(s.top) - s.value * counts(s.bottom or {}) for s in equations]
    targets = [0.0 if s.bottom else s.value for s in equations]
    if not any(targets):
        rows, targets = [*rows, t_atoms], [*targets, 1.0]
    matrix = np.array(rows)
    sizes = np.maximum(np.abs(matrix).max(axis=1), 1e-300)
    moles, _, rank, _ = np.linalg.lstsq(matrix / sizes[:, None], np.array(targets) / sizes)
    labels = ", ".join(s.label for s in equations)
    if rank < len(present):
        raise InputError(f"{labels} do not fix the gel; a ratio that links them is missing")
    noise = 1e-9 * np.abs(moles).max()
    for s in equations:
        top, wanted = counts(s.top) @ moles, s.value * (counts(s.bottom) @ moles if s.bottom else 1)
        if top <= noise or abs(top - wanted) > _AGREEMENT * top:
            raise InputError(f"{s.label} = {s.value:g} contradicts the gel's other values")
    for species, amount in zip(present, moles, strict=True):
        others = counts({species: 1}) @ moles - amount
        if amount < -noise - _AGREEMENT * others:
            raise InputError(f"the gel's compounds hold more {species.name} than its total")
    return {s: float(amount) for s, amount in zip(present, moles, strict=True) if amount > noise}


def _share(label: Species, species: Species) -> float:
    """How much a mole of `species` counts towards `label`."""
    if label.name == ALL_T:
        return sum(species.brings.get(element, 0) for element in T_ATOMS)
    return species.brings.get(label.name, 0) if label.is_total else float(label == species)


def _present(statements: Sequence[Statement]) -> list[Species]:
    """x/0 is infinite and 0/0 is 0, so a ratio of 0 says nothing of its denominator."""
    absent, mentioned = set[Species](), dict[Species, None]()
    for s in statements:
        absent.update(s.top if s.value == 0 else (s.bottom or {}) if math.isinf(s.value) else {})
        for term in (s.top, s.bottom or {}) if s.value > 0 else ():
            # A sum such as Si+Ge holds a gel without Ge too.
            mentioned.update(dict.fromkeys(term if len(term) == 1 else list(term)[:1]))
    return [species for species in mentioned if species not in absent and species.name != ALL_T]
