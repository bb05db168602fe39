from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.toy_routes import QUICK, toy_sheet, write_sheet
from zeodiff.analyse import analyse
from zeodiff.chemistry.framework import load_framework
from zeodiff.configs import load_config
from zeodiff.errors import InputError
from zeodiff.reports.analyses import ANALYSES
from zeodiff.train import train

LARGE_PORED = ("EMT", "BEA", "MOR", "MTW", "AFI")


def sheet_with_rules(osdas):
    """Denser frameworks are made wetter and hotter, and a hotter gel needs less time."""
    sheet = toy_sheet(("FAU", "LTA", "AEL", *LARGE_PORED), osdas, routes_each=8)
    density = sheet["Code1"].map(lambda c: load_framework(c).descriptors["framework_density"])
    warmer = sheet.index % 8
    sheet = sheet.assign(H2O=density, cryst_temp=10 * density + warmer, cryst_time=100 - warmer)
    sheet["Al"] = np.select([sheet["Code1"] == "LTA", sheet["Code1"] == "FAU"], [1, 0.2], 0.02)
    return sheet.assign(doi=sheet["doi"] + (sheet.index % 2).astype(str))


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("analyses")
    training = write_sheet(folder / "train.csv", sheet_with_rules(("", "CCN", "CCCN")))
    test = write_sheet(folder / "test.csv", sheet_with_rules(("CCCNCCC",)))
    common = [f"data.path={training}", f"data.test_path={test}", f"runs_dir={folder}", "reuse=true"]
    train(load_config("train", "model=lookup", "draws=20", "logger=none", *common))
    for more in ([], *(["score_on=validation", f"model.w={w}"] for w in (0, 2))):
        train(load_config("train", "model=diffsyn", *QUICK, "model.steps=4", *common, *more))
    return folder


def findings(runs, *overrides):
    common = [f"runs_dir={runs}", "split=given", "draws=100", "dpi=20"]
    return analyse(load_config("analyse", *common, *overrides))


@pytest.fixture(scope="module")
def of_diffsyn(runs):
    return findings(runs)


def test_every_figure_is_written_with_its_numbers(runs, of_diffsyn):
    assert list(of_diffsyn) == list(ANALYSES)
    for name in ANALYSES:
        path = Path(runs, "analyses/diffsyn", name)
        assert path.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
        assert len(pd.read_csv(f"{path}.csv")) > 1
        assert f"({name}.png)" in path.with_name("analyses.md").read_text()


def test_it_says_which_systems_were_seen(of_diffsyn):
    assert "dipropylamine: unseen" in of_diffsyn["ael"].systems
    assert "LTA without an OSDA: SEEN" in of_diffsyn["fau_lta"].systems
    assert "1 of 3 are absent" in of_diffsyn["osda_space"].systems


def test_rules_planted_in_the_routes_are_found_in_them(of_diffsyn):
    published = {name: f.statistics.get("published") for name, f in of_diffsyn.items()}
    assert published["arrhenius"]["median ρ within a system"] == pytest.approx(-1)
    assert published["villaescusa"]["Spearman's ρ"] == pytest.approx(1)
    assert published["density"]["Spearman's ρ"] == pytest.approx(1)
    assert list(published["fau_lta"].filter(like="own side")) == [1, 1]


def test_a_model_that_copies_the_routes_shows_their_rules(runs):
    found = findings(runs, "row=lookup", "only=[villaescusa,trajectory]")
    assert found["villaescusa"].statistics.at["Spearman's ρ", "drawn"] == pytest.approx(1)
    assert "Left out: lookup does not denoise" in (runs / "analyses/lookup/analyses.md").read_text()
    with pytest.raises(InputError, match="no analysis could be made"):
        findings(runs, "row=lookup", "only=trajectory")
    assert "villaescusa.png" in (runs / "analyses/lookup/analyses.md").read_text()


@pytest.mark.parametrize(
    ("override", "cause"), [("row=vae", "There are: diffsyn; lookup"), ("only=x", "choose from")]
)
def test_bad_settings_get_one_message(runs, override, cause):
    with pytest.raises(InputError, match=cause):
        findings(runs, override)
