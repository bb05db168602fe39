"""A Gaussian mixture over systems and recipes together, conditioned exactly on the query."""

from collections.abc import Sequence
from typing import Any

import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor
from torch.distributions import MultivariateNormal

from zeodiff.errors import InputError
from zeodiff.networks.encoded import normal
from zeodiff.networks.examples import Condition, Examples, Layout
from zeodiff.networks.generators import BaseGenerator
from zeodiff.networks.layers import Standardiser
from zeodiff.networks.resampling import filled


class Generator(BaseGenerator):
    """A system is a point on the few `directions` of its descriptors that best predict recipes.

    `blur` is noise on that point while fitting, so that no component shrinks onto one system.
    """

    projection: Tensor
    weights: Tensor
    means: Tensor
    covariances: Tensor
    codecs = ("ratios",)

    def __init__(
        self,
        layout: Layout,
        encoder: dict[str, Any],
        blocks: Sequence[str],
        directions: PositiveInt,
        ridge: NonNegativeFloat,
        blur: NonNegativeFloat,
        components: PositiveInt,
        reg_covar: NonNegativeFloat,
        points: PositiveInt,
    ) -> None:
        super().__init__(layout)
        self.blocks, self.directions, self.ridge = list(blocks), directions, ridge
        self.blur, self.components, self.reg_covar = blur, components, reg_covar
        self.points = points
        self.standardiser = Standardiser(sum(layout.block_widths[name] for name in blocks))
        for name in ("projection", "weights", "means", "covariances"):
            self.register_buffer(name, torch.empty(0))

    def check_settings(self) -> None:
        if self.components > self.points:
            raise InputError(f"{self.components} components need more than {self.points} points")

    def prepare(self, examples: Examples) -> None:
        from sklearn.linear_model import Ridge  # drawing doesn't need scikit-learn
        from sklearn.mixture import GaussianMixture

        # GaussianMixture takes no weights, so the routes are resampled to even out the systems.
        rows = torch.multinomial(examples.weights("system"), self.points, replacement=True)
        values = filled(examples.values, examples.system)[rows].double()
        descriptors = examples.condition.joined_blocks(self.blocks)[rows]
        self.standardiser.fit(descriptors)
        features = self.standardiser(descriptors).double()

        ridge = Ridge(self.ridge * self.points).fit(features.numpy(), values.numpy())
        slopes = torch.tensor(ridge.coef_.T)
        axes = torch.linalg.svd(features @ slopes, full_matrices=False).Vh[: self.directions]
        self.projection = slopes @ axes.T
        places = features @ self.projection
        places += self.blur * torch.randn_like(places)

        mixture = GaussianMixture(
            self.components,
            reg_covar=self.reg_covar,
            tol=0.01,
            random_state=int(torch.randint(2**31, ())),
        ).fit(torch.cat([places, values], dim=1).numpy())
        self.weights, self.means = torch.tensor(mixture.weights_), torch.tensor(mixture.means_)
        self.covariances = torch.tensor(mixture.covariances_)

    def draw(self, condition: Condition, n: int, rng: torch.Generator) -> Tensor:
        places = self.standardiser(condition.joined_blocks(self.blocks)).double() @ self.projection
        return conditional_draws(self.weights, self.means, self.covariances, places, n, rng).float()


def conditional_draws(
    weights: Tensor, means: Tensor, covariances: Tensor, given: Tensor, n: int, rng: torch.Generator
) -> Tensor:
    """n draws of a mixture's other columns, for each row of its `given` first columns."""
    k = given.shape[1]
    # The lower right block of a Cholesky factor is the factor of the conditional covariance.
    factors = torch.linalg.cholesky(covariances)
    of_given, across, of_rest = factors[:, :k, :k], factors[:, k:, :k], factors[:, k:, k:]
    marginals = MultivariateNormal(means[:, :k], scale_tril=of_given)
    shares = (weights.log() + marginals.log_prob(given[:, None])).softmax(dim=1)
    offsets = (given[:, None] - means[:, :k])[..., None]
    whitened = torch.linalg.solve_triangular(of_given, offsets, upper=False)
    centres = means[:, k:] + (across @ whitened)[..., 0]
    chosen = torch.multinomial(shares, n, replacement=True, generator=rng)
    noise = normal(rng, len(given), n, of_rest.shape[1], 1).to(given.dtype)
    return centres.take_along_dim(chosen[..., None], dim=1) + (of_rest[chosen] @ noise)[..., 0]
