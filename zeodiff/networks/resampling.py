"""What the generators that hand back training routes have in common."""

import pandas as pd
import torch
from torch import Tensor

from zeodiff.networks.examples import Condition, Examples, Layout, Reports
from zeodiff.networks.generators import BaseGenerator


def filled(values: Tensor, system: Tensor) -> Tensor:
    """Each gap takes the median of its own system, or else of all routes."""
    table = pd.DataFrame(values.numpy())
    by_system = table.groupby(system.numpy()).transform("median")
    return torch.tensor(table.fillna(by_system).fillna(table.median()).to_numpy())


def one_row_a_system(examples: Examples | Reports) -> tuple[Condition, Tensor]:
    """The distinct systems, and each route's row among them."""
    systems, system_of = examples.system.unique(return_inverse=True)
    routes = torch.arange(len(examples))
    first = torch.zeros_like(systems).scatter_reduce(
        0, system_of, routes, "amin", include_self=False
    )
    return examples.condition.take(first), system_of


class Resampler(BaseGenerator):
    """Draws a training system by `system_weights`, then any one of that system's routes."""

    routes: Tensor
    system_of: Tensor

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self.register_buffer("routes", torch.empty(0))
        self.register_buffer("system_of", torch.empty(0, dtype=torch.long))

    def prepare(self, examples: Examples) -> None:
        self.routes = filled(examples.values, examples.system)
        systems, self.system_of = one_row_a_system(examples)
        self.learn_systems(systems, examples)

    def learn_systems(self, systems: Condition, examples: Examples) -> None:
        """Keep what `system_weights` needs. `systems` is in the order that it must answer in."""

    def system_weights(self, condition: Condition) -> Tensor:
        """A row for each query and a column for each training system, on any scale."""
        raise NotImplementedError

    def draw(self, condition: Condition, n: int, rng: torch.Generator) -> Tensor:
        by_route = (self.system_weights(condition) / self.system_of.bincount())[:, self.system_of]
        return self.routes[torch.multinomial(by_route, n, replacement=True, generator=rng)]
