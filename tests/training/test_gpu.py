"""Whole runs on a CUDA GPU. They are skipped where there is none."""

import numpy as np
import pytest
import torch

from tests.toy_routes import QUICK, TMA, TPA, write_sheet
from tests.training.every_model import MODELS, NEURAL, use_toy_structures
from zeodiff.chemistry.framework import load_framework
from zeodiff.chemistry.gel import capped
from zeodiff.configs import load_config
from zeodiff.evaluate import evaluate
from zeodiff.train import train

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

ON_GPU = [setting for setting in QUICK if setting != "trainer=cpu"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    use_toy_structures(tmp_path, monkeypatch)
    places = [f"data.path={write_sheet(tmp_path / 'toy.csv')}", f"runs_dir={tmp_path}/runs"]

    def finished(name, *overrides):
        quick = [s for s in ON_GPU if name in NEURAL or "model.training" not in s]
        return train(load_config("train", f"model={name}", *quick, *places, *overrides))

    return finished


@pytest.mark.parametrize("name", MODELS)
def test_a_run_on_the_gpu_scores_the_same_again_and_alike_on_a_cpu(name, run, monkeypatch):
    finished = run(name, "draws=2000")
    assert torch.cuda.get_device_name() in (finished.folder / "run.json").read_text()
    again = load_config("evaluate", f"run={finished.folder}", "draws=2000")
    assert evaluate(again)["energy"] == pytest.approx(finished.scores["energy"], abs=1e-4)
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    # The two devices have different random numbers.
    assert evaluate(again)["energy"] == pytest.approx(finished.scores["energy"], abs=0.02)


@pytest.mark.parametrize("name", NEURAL)
@pytest.mark.parametrize(
    "overrides",
    [
        "encoder=egnn",
        "encoder=egnn encoder.fine_tune=true",
        "encoder=shallow_egnn",
        "+trainer.precision=bf16-mixed",
        "+trainer.precision=16-mixed encoder=egnn encoder.fine_tune=true",
        "+trainer.precision=64-true",
    ],
)
def test_every_encoder_and_precision_trains_on_the_gpu(name, overrides, run):
    torch.cuda.reset_peak_memory_stats()
    held_before = torch.cuda.memory_allocated()
    model = run(name, *overrides.split()).model
    assert torch.cuda.max_memory_allocated() > held_before
    assert np.isfinite(model.provenance["training"]["validation_energy"])
    assert np.isfinite(capped(model.draw(load_framework("CHA"), TPA, 8))).all()


@pytest.mark.parametrize("name", ["ddpm", "diffsyn"])
def test_systems_drawn_together_get_the_draws_that_they_get_alone(name, run):
    model = run(name).model
    model.generator.to("cuda")
    systems = [(load_framework("CHA"), TMA), (load_framework("SOD"), "")]
    for system, together in zip(systems, model.draw_systems(systems, 30), strict=True):
        # Rounding can move a draw that lies between two common values.
        assert np.isclose(together, model.draw(*system, 30), rtol=1e-2).all(axis=1).mean() > 0.85
