"""Modes: clusters of similar routes, each kept as a mean and a spread for every amount."""

import torch
from torch import Tensor, nn

MAX_MODES = 800
_SMALLEST_MODE = 3  # different routes, so that a mode is a statistic and never a copy of one
_PRIOR_SPREAD = 0.3  # counts as one more route, so that a mode of equal amounts still has a width
_USUAL_LEVEL = 2.6  # beyond this the codec extrapolates
_ROWS_AT_ONCE = 1024


def cluster(points: Tensor, weights: Tensor, routes_per_mode: int) -> Tensor:
    """Each route's mode, numbered from 0, by weighted k-means."""
    from sklearn.cluster import KMeans  # slow to import, and sampling doesn't need it

    distinct = points.round(decimals=3).unique(dim=0).double()
    count = max(min(len(points) // routes_per_mode, len(distinct), MAX_MODES), 1)
    means = KMeans(count, n_init=1, random_state=0)
    means.fit(points.double().numpy(), sample_weight=weights.double().numpy())
    centres = torch.tensor(means.cluster_centers_)
    sizes = torch.cdist(distinct, centres).argmin(1).bincount(minlength=count)
    large = centres[sizes >= _SMALLEST_MODE]
    if not len(large):
        return torch.zeros(len(points), dtype=torch.long)
    return torch.cdist(points.double(), large).argmin(1).unique(return_inverse=True)[1]


def sums(groups: Tensor, rows: Tensor) -> Tensor:
    """The total of the rows in each group."""
    return rows.new_zeros(int(groups.max()) + 1, *rows.shape[1:]).index_add(0, groups, rows)


def mean_distances(points: Tensor, mode: Tensor, weights: Tensor) -> Tensor:
    """The mean distance between a route of one mode and a route of another."""
    shares = weights / sums(mode, weights)[mode]
    to_modes = torch.cat(
        [
            sums(mode, torch.cdist(points, block) * shares[:, None]).T
            for block in points.split(_ROWS_AT_ONCE)
        ]
    )
    return sums(mode, to_modes * shares[:, None])


class GelModes(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, columns: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.empty(0, columns))
        self.register_buffer("spread", torch.empty(0, columns))

    def __len__(self) -> int:
        return len(self.mean)

    def add(self, amounts: Tensor, mode: Tensor, weights: Tensor) -> None:
        """`amounts` are normal scores, NaN where a route has none. Then a mode stays N(0, 1)."""
        known = ~amounts.isnan()
        counts, weighted = sums(mode, known.float()), known * weights[:, None]
        shares = weighted / sums(mode, weighted)[mode].clamp(min=1e-12)
        mean = sums(mode, shares * amounts.nan_to_num())
        variance = sums(mode, shares * (amounts - mean[mode]).nan_to_num() ** 2)
        spread = ((counts * variance + _PRIOR_SPREAD**2) / (counts + 1)).sqrt()
        self.mean = torch.cat([self.mean, mean])
        self.spread = torch.cat([self.spread, torch.where(counts > 0, spread, 1.0)])

    def levels(self, deviations: Tensor, mode: Tensor) -> Tensor:
        """A Gaussian tail may not carry an amount past all that has been published."""
        mean = self.mean[mode]
        levels = mean + self.spread[mode] * deviations
        return levels.clamp(mean.clamp(max=-_USUAL_LEVEL), mean.clamp(min=_USUAL_LEVEL))

    def draw(self, mode: Tensor, rng: torch.Generator) -> Tensor:
        """Amounts from each mode's Gaussian alone, on the CPU."""
        deviations = torch.randn(len(mode), self.mean.shape[1], generator=rng)
        return self.levels(deviations.to(self.mean.device), mode).cpu()
