"""What a plan holds."""

from dataclasses import dataclass

import pandas as pd

from zeodiff.chemistry.names import osda_label, osda_name
from zeodiff.chemistry.target import Target
from zeodiff.literature.evidence import Training
from zeodiff.literature.precedents import Precedents
from zeodiff.planning.weigh_out import WeighOut
from zeodiff.planning.windows import Window
from zeodiff.planning.wishes import Wishes


@dataclass(frozen=True, eq=False)
class Recipe:
    number: int
    gel: pd.Series  # a row of a gel table
    share: float  # of the model's draws
    family: str
    medium: str
    formula: str
    windows: dict[str, Window]
    weigh_out: WeighOut | None  # None where the shelf cannot make it; a caution says why
    precedents: Precedents | None  # None without the literature
    cautions: list[str]

    @property
    def label(self) -> str:
        return ", ".join(filter(None, (self.family, self.medium)))


@dataclass(frozen=True, eq=False)
class Plan:
    target: Target
    typed_osda: str  # empty for no OSDA
    osda: str  # the key
    wishes: Wishes
    seed: int
    recipes: list[Recipe]
    training: Training
    cautions: list[str]
    published: pd.DataFrame | None  # the routes to compare with; None without the literature
    published_share: str  # what they have in common with the query: see `comparable_routes`
    literature_name: str

    @property
    def osda_label(self) -> str:
        return osda_label(self.osda) or self.osda

    @property
    def osda_name(self) -> str:
        return osda_name(self.osda) or self.osda

    @property
    def gels(self) -> pd.DataFrame:
        return pd.DataFrame([recipe.gel for recipe in self.recipes])
