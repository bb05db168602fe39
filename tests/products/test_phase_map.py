"""A map's gels lie where its axes say, and differ from its centre in nothing else."""

import numpy as np
import pandas as pd
import pytest

from zeodiff import InputError, plot_phase_map, predict
from zeodiff.chemistry.gel import T_ATOMS

BETA = "1 SiO2 : 0.025 Al2O3 : 0.05 Na2O : 0.3 TEAOH : 20 H2O"


def gels_of(model, x, y, formula=BETA):
    found = predict(formula, 145, 96, model=model).phase_map(x=x, y=y)
    return found.gels[found.chances.notna().all(axis=1)], found.centre.iloc[0]


def test_the_boundary_lies_where_the_data_have_it(toy_model):
    found = predict(BETA, 145, 96, model=toy_model).phase_map(x="Si/Al=8:120", y="H2O/T=10:30")
    si_al = found.gels["Si"] / found.gels["Al"]
    is_beta = found.chances["BEA"] > found.chances["MTW"]
    assert is_beta[si_al < 20].all() and not is_beta[si_al > 45].any()


def test_the_axis_that_matters_is_chosen(toy_model):
    assert predict(BETA, 145, 96, model=toy_model).phase_map().x.name == "Si/Al"


def test_oxide_ratios_are_converted_and_the_rest_is_held(toy_model):
    gels, centre = gels_of(toy_model, "SiO2/Al2O3=10:200", "Si/Ge=2:50")
    assert (gels["Si"] / gels["Al"]).agg(["min", "max"]).tolist() == pytest.approx([5, 100])
    assert (gels["Si"] / gels["Ge"]).agg(["min", "max"]).tolist() == pytest.approx([2, 50])
    assert np.allclose(gels[list(T_ATOMS)].sum(axis=1), 1)
    held = ["Na", "OH", "SDA", "H2O", "temperature_C", "time_h"]
    assert np.allclose(gels[held], centre[held].astype(float))


@pytest.mark.parametrize("axis", ["Na/T", "SDA/T", "OH/T=0.35:0.8"])
def test_hydroxide_comes_with_its_cation(toy_model, axis):
    gels, _ = gels_of(toy_model, axis, "time=12h:2 weeks")
    assert gels["OH"].nunique() > 20 and gels["time_h"].max() == pytest.approx(336)
    assert np.allclose(gels["OH"], gels["Na"] + gels["SDA"])


def test_more_of_a_salt_brings_no_hydroxide(toy_model):
    gels, centre = gels_of(toy_model, "SDA/T", "temperature", BETA.replace("TEAOH", "TEABr"))
    assert np.allclose(gels["OH"], centre["OH"])


def test_no_gel_has_more_hydroxide_than_cations(toy_model):
    gels, _ = gels_of(toy_model, "Na/T", "OH/T")
    excess = gels["OH"] - gels["Na"] - gels["SDA"]
    assert excess.max() <= 0.01 and excess.min() < -0.2


@pytest.mark.parametrize(
    ("x", "y", "cause"),
    [
        ("Si/Al", "Al/T", "the same thing"),
        ("Na/K", "time", "has no K"),
        ("Si/Al=5", "time", "two ends"),
        ("Si/Al=0:5", "time", "above 0"),
        ("temperature=100:500", "time", "at most 374"),
        ("colour", "time", "colour"),
    ],
)
def test_a_bad_axis_is_named(toy_model, x, y, cause):
    with pytest.raises(InputError, match=cause):
        gels_of(toy_model, x, y)


def test_the_labs_runs_with_this_osda_are_marked(toy_model, toy_sheet):
    formulas = [BETA.replace("0.025", "0.0005"), BETA, BETA.replace("TEA", "TMA")]
    runs = {"id": ["far", "near", "other"], "gel": formulas, "temperature_C": [145, 150, 145]}
    results = pd.DataFrame(runs | {"time_h": 96, "product": ["quartz", "beta", "SOD"]})
    found = predict(BETA, 145, 96, model=toy_model, results=results, literature=toy_sheet)
    figure = plot_phase_map(found, x="Si/Al", y="temperature")
    marks = {text.get_text(): text.xy for text in figure.axes[0].texts if hasattr(text, "xy")}
    assert set(marks) == {"far", "near"} and marks["near"][0] < marks["far"][0] < 1
    legend = {text.get_text() for text in figure.legends[0].get_texts()}
    assert {"dense", "BEA", "published", "your runs"} <= legend
