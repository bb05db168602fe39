"""The chooser, on a prior that knows nothing, so that all it does comes from the runs."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.special import expit

from zeodiff import InputError, read_syntheses
from zeodiff.benchmarks.replay import FIRST_HIT, HITS, Rules, campaigns_in, replay_campaign
from zeodiff.chemistry.framework import load_framework
from zeodiff.planning.next_batch.belief import Belief
from zeodiff.planning.next_batch.coordinates import settled
from zeodiff.planning.next_batch.goal import goal_of
from zeodiff.planning.next_batch.latent import fit_correction
from zeodiff.planning.next_batch.listed import choose_listed
from zeodiff.planning.next_batch.notebook import Notebook, read_notebook
from zeodiff.planning.next_batch.reasons import reason
from zeodiff.planning.next_batch.shares import phase_shares

CHA = load_framework("CHA")
GEL = {"Si/Al": 20, "Na/Si": 0.2, "SDA/Si": 0.2, "H2O/Si": 40, "osda": "TMAda"}
GEL |= {"temperature_C": 160, "time_h": 96, "product": ""}


class Flat:
    def __init__(self, target=0.2):
        others = dict.fromkeys(["MOR", "MFI", "amorphous", "dense", "layered"], (1 - target) / 5)
        self.chances = {"CHA": target} | others

    def column_of(self, framework):
        return framework.code

    def probabilities(self, gels, *_):
        return pd.DataFrame(self.chances, gels.index)


def syntheses(*changes):
    rows = pd.DataFrame([GEL | change for change in changes])
    return read_syntheses(rows, needs_product=False).table.assign(label="run 7")


def gels(*changes):
    return settled(syntheses(*changes)).reset_index(drop=True)


def notebook(*changes):
    return Notebook.of(syntheses(*changes), CHA)


def belief(*changes, prior=0.2):
    return Belief(Flat(prior), CHA, notebook(*changes).runs)


def chosen(book, listed, n, saving=""):
    return choose_listed(Flat(), CHA, book, goal_of(book.runs, saving), listed, n)[0].index.tolist()


def test_the_correction_is_the_mode_that_one_run_has_in_closed_form():
    """With two classes and variance v, the difference d of the logits has d = 2v (1 - expit(d))."""
    zeros = np.zeros((1, 2))
    fit = fit_correction(np.array([[3.0]]), zeros, zeros, np.array([[1.0, 0.0]]), 0.4)
    expected = expit(brentq(lambda d: d - 6 * (1 - expit(d)), 0, 9))
    assert fit.fitted[0, 0] == pytest.approx(expected, abs=1e-3)


def test_shares_follow_a_chemists_words():
    products = ["CHA", "CHA + trace MOR", "CHA 90%, MOR 10%", "amorphous + trace CHA", "failed"]
    shares = phase_shares(syntheses(*({"product": product} for product in products)))
    assert shares["CHA"].tolist() == pytest.approx([1, 0.8, 0.9, 0.2, 0])
    assert shares.sum(axis=1).tolist() == pytest.approx([1] * 5)


@pytest.mark.parametrize(("prior", "product"), [(0.95, "MOR"), (0.01, "CHA")])
def test_a_few_results_outweigh_the_literature(prior, product):
    after = belief(*({"product": product, "Si/Al": r} for r in (15, 20, 25)), prior=prior)
    assert after.probabilities(gels({})).sum(axis=1).item() == pytest.approx(1)
    assert abs(after.chances(gels({}))[0] - (product == "CHA")) < 0.35


@pytest.mark.parametrize(
    "harsher, milder",
    [
        ({"time_h": 192}, {"time_h": 48}),
        ({"temperature_C": 180}, {"temperature_C": 140}),
        ({"Na/Si": 0.4, "SDA/Si": 0.4}, {"Na/Si": 0.1, "SDA/Si": 0.1}),
    ],
)
def test_amorphous_and_dense_failures_are_corrected_in_opposite_directions(harsher, milder):
    listed = gels(harsher, milder)
    assert chosen(notebook({"product": "amorphous"}), listed, 1) == [0]
    assert chosen(notebook({"product": "quartz"}), listed, 1) == [1]


def test_a_failure_with_another_osda_counts_for_less_and_bars_nothing():
    same, other = ({"product": "MOR", "osda": osda} for osda in ("TMAda", "TPAOH"))
    assert belief(same).chances(gels({})) < belief(other).chances(gels({})) < 0.2
    assert chosen(notebook(other), gels({}), 1) == [0]


def test_near_copies_of_a_miss_are_never_chosen_but_real_repeats_are():
    near = [{}, {"Si/Al": 21}, {"temperature_C": 162, "time_h": 100}]
    repeats = [{"time_h": 192}, {"temperature_C": 175}, {"seed": "CHA"}]
    assert sorted(chosen(notebook({"product": "amorphous"}), gels(*near, *repeats), 6)) == [3, 4, 5]


def test_a_batch_spreads_out_and_keeps_away_from_the_oven():
    listed = gels({"Si/Al": 10}, {"Si/Al": 11}, {"Si/Al": 100}, {"Si/Al": 110})
    in_oven = notebook({"Si/Al": 10})
    assert sorted(row // 2 for row in chosen(notebook({"osda": "TPAOH"}), listed, 2)) == [0, 1]
    assert chosen(in_oven, listed, 4) in ([3, 1, 2], [3, 2, 1], [2, 1, 3], [2, 3, 1])


def test_purity_comes_before_a_saving():
    impure, pure = {"product": "CHA + MOR"}, {"product": "CHA", "Na/Si": 0.1}
    listed = gels({"Na/Si": 0.1, "time_h": 150}, {"Na/Si": 0.1, "time_h": 48}, {"Na/Si": 0.4})
    assert goal_of(notebook(impure).runs, "time_h").stage == "purify"
    assert chosen(notebook(impure), listed, 3)[-1] == 2
    assert chosen(notebook(impure, pure), listed, 1, "time_h") == [1]


@pytest.mark.parametrize(
    ("product", "change", "words"),
    [
        ("MOR", {"Na/Si": 0.1}, "Half the Na of run 7, which gave MOR. MOR needs no OSDA"),
        ("gel", {"time_h": 192}, "stayed amorphous, but for 8 d (not 4 d). More time should"),
        ("quartz", {"temperature_C": 140}, "gave quartz, but 20 °C cooler. Less heat should"),
        ("CHA", {"Si/Al": 10, "seed": "CHA"}, "Twice the Al of run 7, which gave CHA; also with s"),
        ("CHA", {"SDA/Si": 0.316}, "1.6 times the OSDA"),
        ("CHA", {"Na/Si": 0, "K/Si": 0.2}, "but with K in place of Na."),
    ],
)
def test_a_reason_says_what_changed(product, change, words):
    after = belief({"product": product})
    assert words in reason(gels(change).iloc[0], after.runs.iloc[0], after)


def test_a_stray_oxide_is_not_taken_for_a_rival_phase():
    after = belief({"product": "CHA + anatase", "Ti/Si": 0.04})
    cooler, leaner = ({"Ti/Si": 0.04, "temperature_C": 140}, {"Ti/Si": 0.02})
    assert reason(gels(cooler).iloc[0], after.runs.iloc[0], after).endswith("20 °C cooler.")
    assert "Less Ti should" in reason(gels(leaner).iloc[0], after.runs.iloc[0], after)


def test_a_file_that_is_named_twice_counts_once(tmp_path):
    for name in ("first.csv", "repeat.csv"):
        pd.DataFrame([GEL | {"product": "MOR"}]).to_csv(tmp_path / name, index=False)
    first, repeat = tmp_path / "first.csv", tmp_path / "repeat.csv"
    assert len(read_notebook([first, first], CHA, []).runs) == 1
    assert len(read_notebook([first, repeat], CHA, []).runs) == 2


def test_a_plans_page_is_not_taken_for_its_table():
    with pytest.raises(InputError, match="is a page"):
        read_notebook("week1.html", CHA, [])


def test_a_replay_finds_a_hidden_field_sooner_than_chance():
    grid = [
        {"Si/Al": ratio, "Na/Si": na, "product": "CHA" if ratio <= 10 and na <= 0.2 else "MFI"}
        for ratio in (5, 7, 10, 20, 40, 80, 160)
        for na in (0.05, 0.1, 0.2, 0.4, 0.8, 1.2)
    ]
    (campaign,) = campaigns_in(syntheses(*grid).assign(paper=""), Rules())
    scores = replay_campaign(campaign.foreseen_by(Flat()), Rules()).set_index("chooser")
    assert scores.loc["random", [HITS, FIRST_HIT]].tolist() == pytest.approx([16 / 42, 43 / 10])
    assert scores.loc["zeodiff next", HITS] > 0.75
