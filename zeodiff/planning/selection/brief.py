"""Everything that was asked of one plan, by which its gels are judged."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from zeodiff.chemistry.gel import ELEMENTS
from zeodiff.chemistry.names import resolve_osda
from zeodiff.chemistry.target import Target
from zeodiff.errors import InputError
from zeodiff.models.constraints import Constraints
from zeodiff.planning.weigh_out import Bench
from zeodiff.planning.weigh_out.basicity import basicity
from zeodiff.planning.weigh_out.named import bottles_for
from zeodiff.planning.wishes import DEFINING_ELEMENTS, Wishes


@dataclass(frozen=True)
class Brief:
    target: Target
    typed_osda: str  # a name or a SMILES, with any anion
    wishes: Wishes
    bench: Bench

    @cached_property
    def osda(self) -> str:
        """The key, "" for none."""
        key = resolve_osda(self.typed_osda)
        if self.wishes.osda2 and not key:
            raise InputError("a second OSDA needs a first")
        return key

    @cached_property
    def osda2(self) -> str:
        return resolve_osda(self.wishes.osda2) if self.wishes.osda2 else ""

    @property
    def pair(self) -> str:
        """Its key in a generator's statistics."""
        return f"{self.target.framework.code}|{self.osda}"

    @cached_property
    def names(self) -> dict[str, str]:
        """What each named component is, as typed."""
        wishes = self.wishes
        names = {"SDA2": wishes.osda2, "solvent": wishes.solvent, "acid": wishes.acid}
        names["SDA"] = self.typed_osda if self.osda else ""
        return {role: name for role, name in names.items() if name}

    @cached_property
    def carried(self) -> dict[str, dict[str, float]]:
        """By element and role, the atoms that come with an organic: a complex's Cu, TPAF's F."""
        atoms: dict[str, dict[str, float]] = {}
        for role in self.names:
            brings = bottles_for(self.bench, self.names, role)[0].compounds[0].brings
            for element in (name for name in brings if name in (*ELEMENTS, "F")):
                atoms.setdefault(element, {})[role] = brings[element]
        return atoms

    @cached_property
    def asked(self) -> frozenset[str]:
        """The components that the chemist or the material's name requires."""
        return frozenset(self.wishes.constraints(self.target.material, self.osda).present)

    @cached_property
    def constraints(self) -> Constraints:
        stated = self.wishes.constraints(self.target.material, self.osda)
        barred = {*self.wishes.constraints().absent, *DEFINING_ELEMENTS.intersection(stated.absent)}
        if clash := sorted(barred & self.carried.keys()):
            raise InputError(f"no gel can meet this: the OSDA brings {clash[0]}, which is excluded")
        present = {*stated.present, *(self.carried.keys() & {"F"})}
        return replace(stated, present=present, absent=set(stated.absent) - self.carried.keys())

    @property
    def time_bounds_h(self) -> tuple[float, float]:
        return self.constraints.bounds.get("time_h", (0.0, np.inf))

    @property
    def bounds_hydroxide(self) -> bool:
        return any("OH" in quantity.split("/") for quantity in self.constraints.bounds)

    def carried_amounts(self, gels: pd.DataFrame) -> pd.DataFrame:
        """The amount of each element that each gel's organics bring."""
        amounts = {
            element: sum(count * gels[role] for role, count in by_role.items())
            for element, by_role in self.carried.items()
        }
        return pd.DataFrame(amounts, gels.index)

    def basicity(self, gels: pd.DataFrame) -> pd.DataFrame:
        return basicity(gels, self.bench, self.names)

    def admits(self, gels: pd.DataFrame) -> np.ndarray:
        """Whether each gel meets the constraints, in which OH means the net hydroxide."""
        if self.bounds_hydroxide:
            gels = gels.assign(OH=self.basicity(gels)["net_oh"].round(9).clip(lower=0))
        return self.constraints.satisfied(gels)
