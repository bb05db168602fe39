"""What each baseline claims to compute, against an independent way of computing it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from omegaconf import OmegaConf
from sklearn.ensemble import ExtraTreesRegressor
from torch.distributions import Normal, kl_divergence

from tests.toy_routes import TEA, TMA, TPA, toy_sheet, write_sheet
from zeodiff.chemistry.framework import load_framework
from zeodiff.chemistry.gel import gels_of
from zeodiff.configs import CONFIG_DIR, load_config, plain
from zeodiff.data.codecs import codec_class
from zeodiff.errors import InputError
from zeodiff.networks.generators import generator_class
from zeodiff.networks.generators.bnn import BayesianLinear
from zeodiff.networks.generators.gmm import conditional_draws
from zeodiff.networks.resampling import filled, one_row_a_system
from zeodiff.training.building import generator_settings
from zeodiff.training.datamodule import RouteData
from zeodiff.training.fitting import fit


def route_data(folder, sheet):
    path = write_sheet(folder / "routes.csv", sheet)
    return RouteData.from_files(path, split="none", validation="none")


def fitted(name, data):
    config = plain(load_config("train", f"model={name}"))
    return fit(config["model"], config["encoder"], data)


def test_a_gap_takes_its_systems_median_or_else_everyones():
    nan = float("nan")
    values = torch.tensor([[1.0], [2.0], [nan], [10.0], [nan]])
    assert filled(values, torch.tensor([0, 0, 0, 1, 2])).flatten().tolist() == [1, 2, 1.5, 10, 2]


def test_a_resampled_route_is_the_published_gel(tmp_path):
    gel = {"Si": 0.8, "Sn": 0.008, "Ge": 0.2, "F": 0.3, "sda1": 0.3, "H2O": 7.1}
    sheet = toy_sheet(["CHA"], [TMA], 2).assign(**gel, cryst_temp=175, cryst_time=[36, 0])
    data = route_data(tmp_path, sheet)
    recipes = fitted("prior", data).draw(load_framework("SOD"), TEA, 20)
    gels = gels_of(recipes).drop_duplicates()
    assert gels.to_dict("records") == [data.train[gels.columns].max().to_dict()]
    assert (recipes["Si/Al"] == np.inf).all()


def test_a_table_without_any_time_is_refused(tmp_path):
    with pytest.raises(InputError, match="no training route reports time_h"):
        fitted("forest", route_data(tmp_path, toy_sheet().assign(cryst_time=0)))


@pytest.mark.parametrize(
    ("name", "query", "shares"),
    [
        ("prior", ("SOD", TEA), [1 / 3, 1 / 3, 1 / 3]),
        ("lookup", ("SOD", TPA), [1 / 4, 1 / 4, 1 / 2]),
        ("lookup", ("SOD", ""), [1 / 2, 1 / 2, 0]),
        ("lookup", ("FAU", TEA), [0, 1, 0]),
        ("lookup", ("FAU", ""), [1 / 3, 1 / 3, 1 / 3]),
    ],
)
def test_systems_count_evenly_however_many_routes_they_have(tmp_path, name, query, shares):
    systems = {100: ("SOD", TMA, 20), 110: ("SOD", TEA, 1), 120: ("CHA", TPA, 3)}
    sheet = pd.concat(
        toy_sheet([code], [osda], routes).assign(cryst_temp=temperature)
        for temperature, (code, osda, routes) in systems.items()
    )
    model = fitted(name, route_data(tmp_path, sheet))
    drawn = model.draw(load_framework(query[0]), query[1], 4000)["temperature_C"]
    assert [(drawn == value).mean() for value in systems] == pytest.approx(shares, abs=0.03)


def test_the_stored_forest_weights_systems_as_scikit_learns_leaves_do(tmp_path, monkeypatch):
    grown, grow = [], ExtraTreesRegressor.fit
    monkeypatch.setattr(
        ExtraTreesRegressor, "fit", lambda *arguments: grown.append(arguments) or grow(*arguments)
    )
    model = fitted("forest", route_data(tmp_path, toy_sheet()))
    [(forest, systems, *_)] = grown
    query = model.condition(load_framework("MFI"), "CCN(CC)CC")
    features = torch.cat([query.block(name) for name in model.generator.blocks], dim=1)
    same = forest.apply(systems) == forest.apply(features.numpy())
    assert model.generator.system_weights(query)[0].numpy() == pytest.approx(
        (same / same.sum(axis=0)).sum(axis=1), rel=1e-5
    )


def test_each_route_points_to_its_own_system(tmp_path):
    data = route_data(tmp_path, toy_sheet())
    shuffled = data.train.sample(frac=1, random_state=0)
    examples = data.examples(shuffled, codec_class("exact").fit(shuffled))
    systems, system_of = one_row_a_system(examples)
    assert len(systems) == 20
    assert systems.take(system_of).systems == examples.condition.systems


def test_a_conditioned_mixture_matches_rejection_sampling():
    rng = np.random.default_rng(0)
    weights, means = np.array([0.3, 0.7]), np.array([[0.0, 1, -1], [1.5, -2, 0.5]])
    roots = rng.normal(size=(2, 3, 3))
    covariances = roots @ roots.transpose(0, 2, 1)
    joint = np.concatenate(
        [
            rng.multivariate_normal(mean, covariance, int(1e6 * weight))
            for weight, mean, covariance in zip(weights, means, covariances, strict=True)
        ]
    )
    kept = joint[abs(joint[:, 0] - 0.4) < 0.05, 1:]
    arguments = map(torch.tensor, (weights, means, covariances, np.array([[0.4]])))
    drawn = conditional_draws(*arguments, 40_000, torch.Generator().manual_seed(0))[0].numpy()
    assert drawn.mean(axis=0) == pytest.approx(kept.mean(axis=0), abs=0.04)
    assert np.cov(drawn.T) == pytest.approx(np.cov(kept.T), abs=0.1)


@torch.no_grad()
def test_a_bayesian_layer_is_one_with_drawn_weights():
    torch.manual_seed(0)
    layer, row = BayesianLinear(4, 3), torch.tensor([1.0, -2.0, 0.5, 3.0])
    layer.log_variance.normal_(-2, 1)
    posterior = Normal(layer.mean.weight, (layer.log_variance / 2).exp())
    by_weights = posterior.sample((20_000,)) @ row + layer.mean.bias
    by_outputs = layer(row.expand(20_000, -1), torch.randn_like)
    torch.testing.assert_close(
        torch.std_mean(by_outputs, dim=0), torch.std_mean(by_weights, dim=0), atol=0.06, rtol=0
    )
    torch.testing.assert_close(layer.divergence(), kl_divergence(posterior, Normal(0, 0.5)).sum())


def test_the_gans_critic_gets_no_gradient_from_the_forgers_loss(tmp_path):
    """At a critic that says 0 to everything, its own two terms cancel on the output's bias."""
    data, config = route_data(tmp_path, toy_sheet()), plain(load_config("train", "model=gan"))
    codec = codec_class("ratios").fit(data.train, ties="middle")
    settings = generator_settings(config["model"], config["encoder"])
    gan = generator_class("gan")(data.layout(codec), **settings)
    output = gan.critic[-1]
    torch.nn.init.zeros_(output.weight)
    torch.nn.init.zeros_(output.bias)
    gan.loss(data.examples(data.train, codec)).backward()
    assert output.bias.grad.item() == pytest.approx(0, abs=1e-6)
    assert output.weight.grad.abs().max() > 1e-4


def test_the_papers_settings_inherit_nothing_from_the_tuned_model():
    paper = OmegaConf.load(Path(CONFIG_DIR, "experiment/paper.yaml")).model
    composed = plain(load_config("train", "experiment=paper"))["model"]
    assert composed == plain(
        OmegaConf.merge(paper, {"generator": "diffsyn", "codec": {"name": "ratios"}})
    )
