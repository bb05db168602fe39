"""Every config in conf/model/, so a new model is covered as soon as it has one."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from tests.toy_routes import TEA, TMA, TPA, toy_sheet, write_sheet
from tests.training.every_model import MODELS, NEURAL, use_toy_structures
from zeodiff.chemistry.framework import load_framework
from zeodiff.chemistry.gel import PARAMETERS, capped
from zeodiff.configs import load_config, plain
from zeodiff.models.recipe_model import load_model
from zeodiff.networks.generators import generator_class
from zeodiff.training.datamodule import RouteData
from zeodiff.training.fitting import fit

UNCONDITIONAL = ("prior", "random")
COOL, HOT = ("SOD", TMA), ("CHA", TPA)


@pytest.fixture(scope="module")
def sheet(tmp_path_factory):
    """Cool sodium gels and hot fluoride gels, with no framework or OSDA in common, and gaps."""
    cool, hot = toy_sheet(("SOD", "LTA"), ("", TMA), 8), toy_sheet(("CHA", "ABW"), (TEA, TPA), 8)
    routes = pd.concat([cool, hot], ignore_index=True)
    routes.loc[::7, "cryst_time"] = 0
    routes.loc[::9, "H2O"] = 0
    return write_sheet(tmp_path_factory.mktemp("routes") / "toy.csv", routes)


def fitted(name, sheet, encoder="invariant", validation="none", **training):
    config = plain(load_config("train", f"model={name}", f"encoder={encoder}"))
    if "training" in config["model"]:
        config["model"]["training"] |= training
    data = RouteData.from_files(sheet, split="none", validation=validation)
    return fit(config["model"], config["encoder"], data, trainer={"accelerator": "cpu"})


def saved_and_loaded(model, folder):
    model.save(folder / "model.safetensors")
    return load_model(folder / "model.safetensors")


def draw(model, code, osda, n=200, seed=0):
    return model.draw(load_framework(code), osda, n, seed)


@pytest.mark.parametrize("name", MODELS)
def test_fit_save_load_and_sample(name, sheet, tmp_path):
    model = fitted(name, sheet, max_steps=250, batch_size=32, learning_rate=0.002, weight_decay=0)
    loaded = saved_and_loaded(model, tmp_path)

    global_state = torch.get_rng_state()
    cool, hot = draw(loaded, *COOL), draw(loaded, *HOT)
    assert torch.equal(global_state, torch.get_rng_state())
    pd.testing.assert_frame_equal(cool, draw(model, *COOL))
    assert list(cool.columns[:12]) == list(PARAMETERS) and len(cool) == 200
    assert np.isfinite(capped(cool)).all() and (capped(cool) >= 0).all()
    assert (draw(loaded, "FAU", "", n=5)["SDA/T"] == 0).all()

    strays = 0.25 if name == "gan" else 0.15  # its draws stay wide: about one in six strays
    for parameter, midway in (("temperature_C", 130), ("F/T", 0.2), ("time_h", 70)):
        shares = (cool[parameter] > midway).mean(), (hot[parameter] > midway).mean()
        if name in UNCONDITIONAL:
            assert shares == pytest.approx((0.5, 0.5), abs=0.15)
        else:
            assert shares[0] < strays and shares[1] > 1 - strays, parameter


# One stage after the kind prior stands for all, since they read the encoder as they do alone.
@pytest.mark.parametrize(
    ("name", "encoder"),
    [
        *((name, "egnn") for name in sorted(set(NEURAL) - {"kinds_bnn", "kinds_realnvp"})),
        *((name, "shallow_egnn") for name in ("ddpm", "diffsyn", "kinds_vae")),
    ],
)
def test_neural_models_run_with_the_graph_encoders(name, encoder, sheet, tmp_path, monkeypatch):
    if encoder == "shallow_egnn":  # the other needs no data folder
        use_toy_structures(tmp_path, monkeypatch)
    quick = {"max_steps": 4, "validate_every": 2, "batch_size": 16, "validation_draws": 4}
    model = fitted(name, sheet, encoder, "systems", **quick)
    monkeypatch.setattr("zeodiff.networks.trunks.TRUNKS_PATH", None)  # a file holds its own
    assert np.isfinite(model.provenance["training"]["validation_energy"])
    loaded = saved_and_loaded(model, tmp_path)
    pd.testing.assert_frame_equal(draw(loaded, *HOT, n=8), draw(model, *HOT, n=8))


def test_every_generator_has_a_config():
    configured = {load_config("train", f"model={name}").model.generator for name in MODELS}
    folder = Path(generator_class.__code__.co_filename).parent
    assert configured == {path.stem for path in folder.glob("[!_]*.py")}
