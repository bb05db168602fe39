"""What the models with a kind prior share: a kind of gel is drawn first, and then its amounts."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from zeodiff.absent import ABSENT
from zeodiff.networks.default_model.gel_modes import GelModes, cluster, mean_distances, sums
from zeodiff.networks.default_model.kind_prior import KindPrior
from zeodiff.networks.default_model.route_weights import route_shares
from zeodiff.networks.default_model.system_regression import check_system_count
from zeodiff.networks.examples import Condition, Examples, Layout
from zeodiff.networks.generators import BaseGenerator

LARGEST_DEVIATION = 4.0


def _filled_ranks(examples: Examples, system: Tensor) -> Tensor:
    """For clustering only, a gap takes its system's mean, or else the median rank."""
    ranks = examples.ranks
    means = sums(system, ranks.nan_to_num()) / sums(system, (~ranks.isnan()).float())
    return torch.where(ranks.isnan(), means[system].nan_to_num(0.5), ranks)


class KindGenerator(BaseGenerator):
    """A subclass draws the amounts, as deviations: in units of their mode's mean and spread."""

    codecs = ("gel",)
    route_mode: Tensor

    def __init__(self, layout: Layout, prior: dict[str, Any], routes_per_mode: int) -> None:
        super().__init__(layout)
        self.routes_per_mode = routes_per_mode
        self.modes, self.prior = GelModes(len(layout.columns)), KindPrior(layout.columns, **prior)
        self.register_buffer("route_mode", torch.empty(0), persistent=False)

    @classmethod
    def reads_pairs(cls, settings: Mapping[str, Any]) -> bool:
        return bool(settings["prior"].get("forest"))

    def check_size(self, systems: int) -> None:
        check_system_count(systems)

    def _add(self, examples: Examples) -> tuple[Tensor, Tensor, Tensor]:
        """Make modes and kinds of new routes. Returns their ranks, new modes and shares."""
        system, shares = route_shares(examples)
        ranks, present = _filled_ranks(examples, system), examples.values != ABSENT
        mode = cluster(ranks, shares, self.routes_per_mode)
        self.route_mode = mode + len(self.modes)
        self.modes.add(examples.values.masked_fill(~present, torch.nan), mode, shares)
        self.prior.add(examples, self.route_mode, present)
        return ranks, mode, shares

    def prepare(self, examples: Examples) -> None:
        self.prior.fit(examples, mean_distances(*self._add(examples)))

    def extend(self, examples: Examples) -> None:
        old_modes, old_kinds = len(self.modes), len(self.prior.mode)
        self._add(examples)
        # The first routes are gone, so a new mode borrows the distances of its nearest old one.
        centres = torch.where(self.prior.present, self.modes.mean[self.prior.mode], -4.0)
        gaps = torch.cdist(centres[old_kinds:], centres[:old_kinds])
        nearest = sums(self.prior.mode[old_kinds:] - old_modes, gaps).argmin(1)
        place = torch.cat([torch.arange(old_modes), self.prior.mode[nearest]])
        self.prior.mode_distances = self.prior.mode_distances[place][:, place]

    def _deviations(self, levels: Tensor, mode: Tensor) -> Tensor:
        deviations = (levels - self.modes.mean[mode]) / self.modes.spread[mode]
        return deviations.clamp(-LARGEST_DEVIATION, LARGEST_DEVIATION)

    def _draw_kinds(
        self, condition: Condition, n: int, rng: torch.Generator, w: float = 0.0
    ) -> tuple[Tensor, Tensor]:
        """The mode and the components of n kinds for each system, one system after another."""
        kind = torch.multinomial(self.prior(condition, w), n, True, generator=rng).flatten()
        return self.prior.mode[kind], self.prior.present[kind]
