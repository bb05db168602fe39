"""How much each route, and each paper, counts towards its system."""

import torch
from torch import Tensor

from zeodiff.networks.default_model.gel_modes import sums
from zeodiff.networks.examples import Examples, Reports


def route_shares(examples: Examples | Reports) -> tuple[Tensor, Tensor]:
    """Each route's system, numbered from 0, and its share of that system.

    A paper with n routes to a system counts as √n, so that one long series does not drown the rest.
    """
    system = examples.system.unique(return_inverse=True)[1]
    _, source, sizes = torch.stack([system, examples.paper], 1).unique(
        dim=0, return_inverse=True, return_counts=True
    )
    weights = sizes[source] ** -0.5
    return system, weights / sums(system, weights)[system]


def paper_shares(examples: Examples | Reports) -> Tensor:
    """(systems, papers): the share of each system that each paper supplies."""
    system, shares = route_shares(examples)
    paper = examples.paper.unique(return_inverse=True)[1]
    table = torch.zeros(int(system.max()) + 1, int(paper.max()) + 1)
    return table.index_put((system, paper), shares, accumulate=True)
