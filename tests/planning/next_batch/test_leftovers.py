"""An unused heteroatom or parent zeolite is no rival phase, and runs keep their names."""

import pandas as pd
import pytest

from zeodiff import next_batch
from zeodiff.chemistry.framework import load_framework
from zeodiff.planning.next_batch.leftovers import favour_for_less, has_more, heating_faults
from zeodiff.planning.next_batch.notebook import read_notebook
from zeodiff.planning.next_batch.shares import phase_shares
from zeodiff.reports.next_batch.map import batch_map

TS_1 = {"Ti/Si": 0.02, "SDA/Si": 0.35, "H2O/Si": 30, "osda": "TPAOH"}
SSZ_39 = {"Si/Al": 16, "Na/Si": 0.34, "SDA/Si": 0.13, "H2O/Si": 28, "osda": "DMDMP"}


def table(*rows):
    return pd.DataFrame([{"temperature_C": 140, "time_h": 96} | row for row in rows])


def runs(*rows):
    return read_notebook(table(*rows), load_framework("MFI"), []).runs


@pytest.mark.parametrize(
    ("metal", "oxide"), [("Ti", "anatase"), ("Ti", "TiO2"), ("Sn", "cassiterite"), ("Zr", "ZrO2")]
)
def test_an_oxide_means_too_much_of_its_element(metal, oxide):
    gel = TS_1 | {"Ti/Si": 0, "product": f"MFI + {oxide}"}
    found = runs(*(gel | {f"{metal}/Si": amount} for amount in (0.01, 0.02, 0.03)))
    run = found.iloc[[1]]
    assert run["target_share"].item() < 0.95 and "dense" not in phase_shares(run)
    assert has_more(found, run).tolist() == [False, False, True]
    assert favour_for_less(found, run) == pytest.approx([2, 1, 1], rel=0.02)


def test_only_a_true_dense_phase_is_overheating():
    found = runs(*(TS_1 | {"product": name} for name in ("anatase", "GeO2", "quartz")))
    assert heating_faults(found).tolist() == ["", "dense", "dense"]


def test_a_leftover_parent_is_driven_further_and_each_run_has_its_own_name_on_the_map():
    first, second = SSZ_39 | {"product": "FAU"}, SSZ_39 | {"Si/Al": 40, "product": ""}
    batch = next_batch([table(first), table(second)], "SSZ-39", n=2)
    assert batch.belief.shares["amorphous"].tolist() == [1]
    run = batch.notebook.runs.iloc[0]
    assert batch.proposals[0].gel["severity"] >= run["severity"]
    labels = " ".join(text.get_text() for text in batch_map(batch).axes[0].texts)
    assert "1 of table 1" in labels and "1 of table 2" in labels
