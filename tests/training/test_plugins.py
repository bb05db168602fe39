"""The package of docs/adding-a-model.md, taken from the page and installed with pip."""

import importlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import zeodiff
from tests.toy_routes import QUICK, TMA, write_sheet
from zeodiff.configs import load_config
from zeodiff.errors import InputError
from zeodiff.leaderboard import leaderboard
from zeodiff.networks import generators
from zeodiff.storage.model_file import read_model_file, write_model_file
from zeodiff.train import main

PAGE = (Path(__file__).parents[2] / "docs/adding-a-model.md").read_text(encoding="utf-8")
FILES = dict(re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    for name, text in (FILES | {"my_zeolites/__init__.py": ""}).items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(text, encoding="utf-8")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", *offline]
    subprocess.run([*pip, "--target", site, source], check=True)
    return site


@pytest.fixture
def site(installed, tmp_path, monkeypatch):
    site = shutil.copytree(installed, tmp_path / "site")
    monkeypatch.syspath_prepend(site)
    yield site
    for name in [name for name in sys.modules if name.startswith("my_zeolites")]:
        del sys.modules[name]


@pytest.fixture
def quick(tmp_path):
    return [*QUICK, f"data.path={write_sheet(tmp_path / 'toy.csv')}", f"runs_dir={tmp_path}/runs"]


def test_an_outside_model_and_encoder_sweep_sample_and_join_the_leaderboard(
    site, quick, tmp_path, monkeypatch
):
    [sweep] = re.findall(r"^python -m zeodiff\.train (.*)", PAGE, re.MULTILINE)
    longer = [word.replace("max_steps=12", "max_steps=40") for word in quick]
    monkeypatch.setattr(sys, "argv", ["train", *sweep.split(), *longer])
    main()
    zeodiff.train("model=random", *(word for word in quick if "model." not in word))
    table = leaderboard(load_config("leaderboard", f"runs_dir={tmp_path}/runs", "logger=none"))
    energies = table[table["score"] == "energy"].set_index("model")["mean"]
    assert set(energies.index) == {"gaussian", "gaussian + joint", "random"}
    assert energies["gaussian + joint"] < 0.8 * energies["random"]

    (model,) = tmp_path.glob("runs/gaussian-joint-*/model.safetensors")
    assert zeodiff.sample("CHA", TMA, 50, model=model, seed=0)["temperature_C"].median() > 130
    sys.path.remove(str(site))
    importlib.invalidate_caches()
    with pytest.raises(InputError, match="no generator 'gaussian'; install the package"):
        zeodiff.load_model(model)


def test_an_edited_plugin_is_trained_again_unless_only_its_words_changed(site, quick):
    def run_after(file, old, new):
        path = site / "my_zeolites" / file
        path.write_text(path.read_text().replace(old, new))
        return zeodiff.train("model=gaussian", "encoder=joint", "reuse=true", *quick)

    (site / "my_zeolites/helper.py").write_text("FLOOR = 0.05")
    first = run_after("models.py", "import torch\n", "import torch\nfrom .helper import FLOOR\n")
    assert run_after("models.py", 'system."""', 'pair."""  # a comment') == first
    edits = [("models.py", "0.05", "0.1"), ("helper.py", "5", "6"), ("encoders.py", "=1", "=-1")]
    assert len({first, *(run_after(*edit) for edit in edits)}) == 4


@pytest.mark.parametrize("key", ["generator", "codec", "network"])
def test_a_model_file_cannot_name_a_module_that_is_not_registered(key, tmp_path, monkeypatch):
    (tmp_path / "stranger.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    old = Path(__file__).parents[1] / "model_files/generator-v1.safetensors"
    for name in ("stranger", "stranger:Generator", "stranger.Generator"):
        stored = read_model_file(old, "recipe generator")
        (stored.config["settings"]["encoder"] if key == "network" else stored.config)[key] = name
        write_model_file(stored, tmp_path / "model")
        with pytest.raises(InputError, match="there is no"):
            zeodiff.load_model(tmp_path / "model")


def test_a_module_in_zeodiffs_own_folder_needs_no_entry_point(
    quick, tmp_path, monkeypatch, request
):
    (tmp_path / "gaussian.py").write_text(FILES["my_zeolites/models.py"])
    (tmp_path / "conf/model").mkdir(parents=True)
    (tmp_path / "conf/model/mine.yaml").write_text(FILES["my_zeolites/conf/model/gaussian.yaml"])
    monkeypatch.setattr(generators, "__path__", [*generators.__path__, str(tmp_path)])
    request.addfinalizer(lambda: sys.modules.pop(f"{generators.__name__}.gaussian", None))
    run = zeodiff.train("model=mine", *quick, config_dir=tmp_path / "conf")
    assert type(run.model.generator).__module__ == "zeodiff.networks.generators.gaussian"
