"""What the printed pages share with the app."""

import re

import pandas as pd

from zeodiff import predict
from zeodiff.reports.plans.page import breakable, page_environment, subscripts

RUNS = pd.DataFrame(
    {
        "gel": ["1 SiO2 : 0.2 TPAOH", "1 SiO2 : 0.3 TPAOH : 30 H2O"],
        "temperature_C": [None, 150],
        "time_h": 48,
        "product": "MFI",
    }
)


def test_a_long_name_may_break_only_between_its_parts():
    assert breakable("tetrapropylammonium") == "tetrapropylammonium"
    assert breakable("benzyltrimethylammonium") == "benzyl<wbr>trimethyl<wbr>ammonium"
    marked = subscripts("<b>Al2O3 Ludox_AS-40_from_the_top_shelf")
    assert marked.startswith("&lt;b&gt;Al<sub>2</sub>O<sub>3</sub> Ludox_<wbr>AS-<wbr>40_")


def test_a_prediction_can_be_embedded_and_puts_its_gaps_in_words():
    macros = page_environment().get_template("gel_prediction.html").module
    html = re.sub(r"<figure.*?</figure>", "", macros.gel_prediction(predict(RUNS), 1), flags=re.S)
    assert not re.search(r"<script|<style|style=|\?", html)
    assert "temperature not reported" in html and "(amount not reported)" in html


def test_runs_from_two_tables_have_a_label_each_and_a_table_given_twice_counts_once():
    assert list(predict(RUNS, results=RUNS).own["id"]) == ["1", "2"]
    labels = predict(RUNS[:1], results=RUNS.assign(time_h=9)).own["id"]
    assert list(labels) == ["row 1", "result 1", "2"]
