import pytest

from zeodiff import InputError, Workspace
from zeodiff.campaigns import Conflict
from zeodiff.chemistry.reagents.shelf import read_shelf

SOL = {"name": "=sol", "formula": "SiO2", "wt_percent": "30"}


def test_a_shelf_starts_as_the_shipped_one_and_is_saved_in_its_format(tmp_path):
    shelf = Workspace(tmp_path).shelf
    assert shelf.path is None and shelf.reagents() == read_shelf()
    row = shelf.add(**SOL, price_per_g="0,5")
    assert shelf.add(**SOL, price_per_g="0,5") == row == shelf.rows()[0]
    ours, *shipped = read_shelf(shelf.path)
    assert (ours.name, ours.price_per_g) == ("=sol", 0.5) and tuple(shipped) == read_shelf()
    assert "'=sol" in shelf.path.read_text("utf-8")
    shelf.move(row.id, 2)
    assert shelf.rows()[2] == row
    for _ in range(2):
        shelf.remove(row.id)
        assert shelf.reagents() == read_shelf()


def test_a_stale_form_conflicts_and_a_double_click_does_not(lab):
    row = lab.shelf.rows()[0]
    form = row.cells | {"wt_percent": "34"}
    assert lab.shelf.change(row.id, **form) == lab.shelf.change(row.id, **form)
    with pytest.raises(Conflict):
        lab.shelf.change(row.id, **row.cells | {"hazard": "dust"})
    assert lab.shelf.reagents()[0].composition == "34% SiO2"


@pytest.mark.parametrize(
    "cells",
    [
        {"name": ""},
        {"name": "Our Silica Sol"},
        {"formula": "Xx2"},
        {"organic": "no such thing"},
        {"wt_percent": "140"},
        {"wt_percent": "much"},
        {"wt_percent": ""},
        {"first_for": "soup"},
        {"density_g_ml": "1300"},
        {"price_per_g": "-1"},
    ],
)
def test_a_bad_field_is_named_without_a_row_number(lab, cells):
    with pytest.raises(InputError) as refusal:
        lab.shelf.add(**SOL | cells)
    assert [refusal.value.parameter] == list(cells) and "row 1" not in str(refusal.value)


def test_a_shelf_written_by_hand_keeps_its_columns_and_prices_and_can_be_mended(tmp_path):
    text = "Reagent;Formula;wt%;Lot;Price (€/kg)\nsol;SiO2;30;A7;80\nsoda;NaOH;150;B2;\n"
    (tmp_path / "shelf.csv").write_text(text, "utf-8")
    shelf = Workspace(tmp_path).shelf
    good, bad = shelf.rows()
    assert not good.fault and "at most 100" in bad.fault
    shelf.change(bad.id, wt_percent=50)
    sol = shelf.reagents()[0]
    assert (sol.price_per_g, sol.currency) == (0.08, "€") and "A7" in shelf.path.read_text("utf-8")
    assert shelf.rows()[0] == good and shelf.change(good.id, price_per_g=2)
    assert (shelf.reagents()[0].price_per_g, shelf.reagents()[0].currency) == (2, "€")
    assert [path.read_text("utf-8") for path in tmp_path.glob("originals/*")] == [text]
