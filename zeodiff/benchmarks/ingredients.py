"""What each part of the default model is worth: python -m zeodiff.benchmarks.ingredients

Each variant changes one thing, and is scored on validation systems. No test route is read.
"""

import copy
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast

import pandas as pd
import torch
import typer
from torch import Tensor

from zeodiff.chemistry.framework import load_framework
from zeodiff.chemistry.gel import capped
from zeodiff.configs import load_config, plain
from zeodiff.data.routes import SYSTEM
from zeodiff.errors import one_line_errors
from zeodiff.evaluation.metrics import calibration, coverage, energy
from zeodiff.evaluation.ranks import published_values
from zeodiff.models.recipe_model import RecipeModel
from zeodiff.networks.default_model.kind_prior import KindPrior
from zeodiff.networks.generators.ddpm import Generator
from zeodiff.training.datamodule import RouteData
from zeodiff.training.fitting import fit

_DRAWS = 200
_STEPS = 1500  # fixed, so that the validation systems steer nothing


class _Unsharpened(KindPrior):
    """The regression's weights as they are, less the negative ones."""

    def use_probabilities(self, weights: Tensor, distances: Tensor, allowed: Tensor) -> Tensor:
        kept = weights.clamp(min=1e-9)[:, self.use_system] * self.use_share * allowed
        return kept / kept.sum(1, keepdim=True)


class _Uninformed(_Unsharpened):
    """Kinds at their frequencies in training, so that only the denoiser sees the system."""

    def use_probabilities(self, weights: Tensor, distances: Tensor, allowed: Tensor) -> Tensor:
        return super().use_probabilities(torch.ones_like(weights), distances, allowed)


def variants(data: RouteData) -> Iterator[tuple[str, RecipeModel]]:
    def trained(**changes: Any) -> RecipeModel:
        config = plain(load_config("train", f"model.training.max_steps={_STEPS}"))
        model = config["model"] | changes
        return fit(model, config["encoder"], data, data.seed, {"accelerator": "cpu"})

    default = trained()
    original = cast(Generator, default.generator)

    yield "default", default
    for name, kind in (("no regression", _Uninformed), ("no sharpener", _Unsharpened)):
        generator = copy.deepcopy(original)
        generator.prior.__class__ = kind
        yield name, replace(default, generator=generator)
    yield "one mode", trained(routes_per_mode=len(data.train))

    generator = copy.deepcopy(original)
    for weights in generator.denoiser.parameters():
        weights.zero_()
    yield "no denoiser", replace(default, generator=generator)

    settings = default.config["settings"]
    for name, blocks in (
        ("no topology", {"framework_blocks": ["framework"]}),
        ("no OSDA graph counts", {"osda_blocks": ["osda"]}),
    ):
        other = Generator(original.layout, **settings | {"prior": settings["prior"] | blocks})
        other.prepare(data.examples(data.train, default.codec))
        generator = copy.deepcopy(original)
        generator.prior = other.prior  # its modes are the same, since they ignore descriptors
        yield name, replace(default, generator=generator)

    generator = copy.deepcopy(original)
    generator.w = 0.5
    yield "guidance, w = 0.5", replace(default, generator=generator)


def scores(seed: int) -> pd.DataFrame:
    whole = RouteData.from_files(split="system", seed=seed)
    data = RouteData(whole.train[~whole.validating], whole.train[whole.validating], "none", seed)
    systems = [(key, published_values(routes)) for key, routes in data.test.groupby(SYSTEM)]
    rows = []
    for name, model in variants(data):
        for (code, osda), published in systems:
            drawn = capped(model.draw(load_framework(code), osda, _DRAWS, seed))
            rows.append(
                {
                    "variant": name,
                    "system": f"{seed}|{code}|{osda}",
                    "energy": energy(data.scales.ranks(drawn), data.scales.ranks(published)),
                    "cov_f1": pd.Series(coverage(drawn, published)[2]).mean(),
                    "calibration": calibration(drawn, published),
                }
            )
    return pd.DataFrame(rows)


def main(seeds: int = 3) -> None:
    with one_line_errors():
        table = pd.concat(map(scores, range(seeds))).set_index(["variant", "system"])
    changes = table.sub(table.loc["default"], level="system").groupby("variant", sort=False)
    means = table.groupby("variant", sort=False).mean()
    print(means.join(changes.sem().add_suffix("_change_error")).round(4).to_string())
    print(f"{len(table.loc['default'])} validation systems")


if __name__ == "__main__":
    typer.run(main)
