import copy

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn
from torch.distributions import Normal

from tests.toy_routes import TEA, TMA, TPA, toy_sheet, write_sheet
from zeodiff.chemistry.framework import load_framework
from zeodiff.chemistry.gel import recipe_table
from zeodiff.configs import load_config, plain
from zeodiff.errors import InputError
from zeodiff.evaluation.scores import valid_recipes
from zeodiff.models.constrained_draws import draw_constrained
from zeodiff.models.constraints import Constraints
from zeodiff.networks.encoders import BaseEncoder
from zeodiff.training.datamodule import RouteData
from zeodiff.training.fitting import fit

CHA = load_framework("CHA")
DOUBLE_FOUR_RINGS = ["BEC", "IWR", "IWW", "ITH", "UTL", "IWV", "ISV", "UOV"]


def route_data(sheet, folder, pairs=None):
    path = write_sheet(folder / "routes.csv", sheet)
    return RouteData.from_files(path, split="none", validation="none", pairs=pairs)


def trained(data, *overrides, steps=60):
    config = plain(load_config("train", f"model.training.max_steps={steps}", *overrides))
    return fit(config["model"], config["encoder"], data, trainer={"accelerator": "cpu"})


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return route_data(toy_sheet(), tmp_path_factory.mktemp("toy"))


@pytest.fixture(scope="module")
def model(data):
    return trained(data)


@pytest.fixture
def mixture(model):
    """The generator without its correction, which leaves a mixture of Gaussians."""
    generator = copy.deepcopy(model.generator).double().requires_grad_(False)
    generator.correction_gains.zero_()
    return generator


@pytest.mark.parametrize("sigma", [0.1, 0.7, 3.0])
@pytest.mark.parametrize("share_told", [1.0, 0.6])
def test_the_denoiser_obeys_tweedies_formula(mixture, sigma, share_told):
    """E[clean | noisy] = noisy + σ² ∇ log p(noisy), with untold coordinates integrated out."""
    rng, means = torch.manual_seed(0), mixture._prototypes()
    widths = mixture.modes.spread[mixture.mode] * mixture.present * mixture.amount_scales
    widths = torch.cat([0 * widths, widths * mixture.log_widths.exp()], dim=1)
    noisy = (means[:4] + sigma * torch.randn(means[:4].shape, generator=rng)).requires_grad_()
    told = (torch.rand(noisy.shape, generator=rng) < share_told).double()
    logits = torch.randn(4, len(means), generator=rng).double()
    densities = Normal(means, (widths**2 + sigma**2).sqrt()).log_prob(noisy[:, None])
    log_p = ((densities * told[:, None]).sum(2) + logits).logsumexp(1).sum()
    expected = noisy + sigma**2 * torch.autograd.grad(log_p, noisy)[0]
    level = torch.full((1, 1, 1), sigma, dtype=torch.float64)
    found = mixture._denoised(noisy[None], level, logits[None], None if told.all() else told)[0]
    torch.testing.assert_close(found * told, expected * told)


def test_guidance_follows_the_papers_equation(mixture):
    rng, sigma = torch.manual_seed(0), torch.ones(1, 1, 1).double()
    noisy = torch.randn(1, 3, 2 * mixture.present.shape[1], generator=rng).double()
    logits = torch.randn(2, 3, len(mixture.mode), generator=rng).double()
    conditional, unconditional = (mixture._denoised(noisy, sigma, one[None]) for one in logits)
    found = mixture._denoised(noisy, sigma, logits, w=1.5)
    torch.testing.assert_close(found, 2.5 * conditional - 1.5 * unconditional)


def test_the_sampler_draws_components_as_often_as_the_mixture_holds_them(model, mixture):
    mixture.float().w = 0.0
    condition, sodium = model.condition(load_framework("GME"), TEA), model.codec.columns.index("Na")
    kinds = mixture.kinds(condition)
    expected = float(kinds.chances[kinds.present[:, sodium]].sum())
    assert 0.1 < expected < 0.9
    drawn = mixture.draw(condition, 4000, torch.manual_seed(0))[0, :, sodium] > -9
    assert drawn.float().mean() == pytest.approx(expected, abs=0.04)


def draws(generator, model, code, osda):
    with torch.no_grad():
        return generator.draw(model.condition(load_framework(code), osda), 50, torch.manual_seed(0))


def test_the_unconditional_model_knows_nothing_of_the_query(model):
    generator = copy.deepcopy(model.generator)
    queries = ("SOD", TMA), ("CHA", TPA)
    assert not torch.allclose(*(draws(generator, model, *query) for query in queries))
    generator.w = -1.0
    torch.testing.assert_close(*(draws(generator, model, *query) for query in queries))


def test_the_query_enters_only_through_the_encoder(data):
    blind = trained(data, "encoder.hide=[framework,osda]", steps=5)
    queries = ("SOD", TMA), ("CHA", TPA)
    assert torch.equal(*(draws(blind.generator, blind, *query) for query in queries))


def test_a_hidden_system_has_no_say(mixture):
    memory, changed = mixture.memory, copy.deepcopy(mixture.memory)
    changed.mean_gel[0] += 5
    changed.use_prototype[changed.use_system == 0] = 1
    first = (torch.arange(len(memory)) == 0)[None]

    def logits(one, hidden):
        queries, dropped = memory.keys[:1], torch.tensor([[False]])
        return mixture.attention(queries, one.keys, one, mixture._prototypes(), dropped, hidden)

    torch.testing.assert_close(logits(memory, first), logits(changed, first))
    assert not torch.allclose(logits(memory, ~first), logits(changed, ~first))


def test_the_denoising_loss_reaches_every_weight(model, data):
    generator = copy.deepcopy(model.generator).requires_grad_()
    torch.manual_seed(0)
    generator.loss(data.examples(data.train, model.codec)).backward()
    assert all(weights.grad.abs().sum() > 0 for weights in generator.parameters())


def test_neither_a_step_nor_the_sampler_waits_for_the_device(model, data):
    """The meta device has no values, so whatever would read one back from a GPU fails on it."""
    generator = copy.deepcopy(model.generator).requires_grad_()
    generator.pair_gels, generator.pair_chances = torch.zeros(3, 108), torch.ones(3)
    generator.to("meta")._loss(data.examples(data.train, model.codec).to("meta")).backward()
    logits = generator._logits(model.condition(CHA, TMA).to("meta"))
    with torch.device("meta"), pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch, "randn", lambda shape, **_: torch.empty(shape))
        _, amounts = generator._diffused(logits, 7, [torch.Generator()], 0.5, 4)
    assert amounts.shape == (7, 54)


def test_systems_drawn_together_get_the_draws_that_they_get_alone(model):
    systems = [(CHA, TMA), (load_framework("SOD"), ""), (CHA, TPA)]
    for system, together in zip(systems, model.draw_systems(systems, 30, seed=3), strict=True):
        # Rounding can move a draw that lies between two common values.
        is_same = np.isclose(together, model.draw(*system, 30, seed=3), rtol=1e-3).all(axis=1)
        assert is_same.mean() > 0.85


@pytest.mark.parametrize("w", [0.0, 4.0])
@pytest.mark.parametrize(
    "wanted",
    [
        {},
        {"absent": {"F"}},
        {"present": {"Ge", "K"}},
        {"absent": {"Si"}},
        {"bounds": {"Si/Al": (7, 7), "temperature_C": (120, 130)}},
    ],
)
def test_every_draw_can_exist_and_meets_its_constraints(model, wanted, w, monkeypatch):
    monkeypatch.setattr(model.generator, "w", w)
    gels = draw_constrained(model, CHA, TMA, Constraints(**wanted), 200).gels
    assert Constraints(**wanted).satisfied(gels).all() and (gels["SDA"] > 0).all()
    assert valid_recipes(recipe_table(gels), has_osda=True).all()


def test_other_amounts_follow_a_constraint(model):
    """The toy gels without fluoride are cool, and CHA's own are hot."""
    free, without = (
        draw_constrained(model, CHA, TMA, Constraints(absent=absent), 200).gels["temperature_C"]
        for absent in ((), {"F"})
    )
    assert without.quantile(0.9) <= 100 and free.median() >= 160


def test_published_pairs_carry_an_element_over_to_a_new_framework(tmp_path):
    sheet = toy_sheet(("CHA", "MFI", "FAU", "LTA", "MOR", "FER", "MTW", "SOD"), (TMA, TEA, TPA), 4)
    sheet["Ge"] = sheet["Si"] / 3 * sheet["Code1"].isin(["MFI", "SOD"])
    rows = [(c, o, f"10.2/{c}", "Si Ge F") for c in DOUBLE_FOUR_RINGS for o in (TMA, TEA, TPA)]
    table = pd.DataFrame(rows, columns=["framework", "osda", "doi", "elements"])
    table.to_csv(tmp_path / "pairs.csv", index=False)
    models = [trained(route_data(sheet, tmp_path, p)) for p in (None, tmp_path / "pairs.csv")]
    without, with_pairs = (m.draw(load_framework("IWS"), TEA, 400)["Ge/T"] > 0 for m in models)
    assert with_pairs.mean() > without.mean() + 0.2


def test_extending_teaches_a_component_that_training_lacked(model, tmp_path):
    model = copy.deepcopy(model)
    lab = route_data(toy_sheet(("CHA",), (TPA,), 6).assign(Hf=0.01, cryst_temp=190), tmp_path)
    assert "Hf/T" not in model.draw(CHA, TPA, 300)
    model.generator.extend(lab.examples(lab.train, model.codec))
    with_hafnium = model.draw(CHA, TPA, 300).query("`Hf/T` > 0")
    assert len(with_hafnium) > 60
    assert with_hafnium["Hf/T"].median() == pytest.approx(0.01, rel=0.2)
    assert with_hafnium["temperature_C"].median() == pytest.approx(190, abs=3)


class Learning(BaseEncoder):
    def __init__(self, layout):
        super().__init__(4)
        self.network = nn.Sequential(nn.Dropout(0.2), nn.Linear(22, 4))

    def forward(self, condition):
        return self.network(condition.block("framework").asinh())


def test_the_keys_follow_an_encoder_that_learns(data, monkeypatch):
    monkeypatch.setattr("zeodiff.networks.generators.ddpm.build_encoder", lambda a, _: Learning(a))
    early, late = (trained(data, steps=steps).generator for steps in (1, 20))
    systems = data.condition(data.train.drop_duplicates(["framework", "osda"]))
    torch.testing.assert_close(late.memory.keys, late.encoder(systems))
    assert not torch.allclose(early.memory.keys, late.memory.keys, atol=0.01)


@pytest.mark.parametrize("words", [["model.prior.forest=null"], ["model=ddpm", "+model.prior.x=1"]])
def test_a_setting_of_the_kind_prior_names_the_model_that_has_it(words):
    with pytest.raises(InputError, match=r"model\.prior\.\w+ is no setting.*model=kinds_ddpm"):
        load_config("train", *words)
    assert load_config("train", "model=kinds_ddpm", "model.prior.forest=null")


def test_the_memory_of_a_system_with_one_route_is_not_that_route(tmp_path):
    sheet = toy_sheet(routes_each=1)
    sheet["H2O"] *= np.linspace(1, 1.5, len(sheet))  # so that no two routes agree
    data = route_data(sheet, tmp_path)
    model = trained(data, steps=1)
    routes = model.generator._coordinates(torch.tensor(model.codec.encode(data.train)).float())
    assert torch.cdist(model.generator.memory.mean_gel, routes, p=np.inf).min() > 1e-3
