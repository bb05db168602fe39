import numpy as np
import pandas as pd
import pytest

from zeodiff.chemistry.gel import per_t_atom
from zeodiff.errors import InputError
from zeodiff.planning.selection.choice import choose

SODIUM = {"Si": 1, "Al": 0.5, "Na": 1, "OH": 1, "H2O": 60, "temperature_C": 100, "time_h": 24}
FLUORIDE = {"Si": 1, "F": 0.5, "SDA": 0.5, "H2O": 5, "temperature_C": 150, "time_h": 168}
PHOSPHATE = {"Al": 1, "P": 1, "SDA": 1, "H2O": 40, "temperature_C": 200, "time_h": 48}


def draws(*groups):
    rows = pd.DataFrame([gel for gel, count in groups for _ in range(count)]).fillna(0)
    return per_t_atom(rows.sample(frac=1, random_state=0, ignore_index=True))


def test_each_family_gets_a_recipe_with_its_share_and_window():
    gels = draws((PHOSPHATE, 50), (SODIUM, 650), (FLUORIDE, 300))
    gels["temperature_C"] += np.random.default_rng(0).uniform(-5, 5, len(gels))
    choice = choose(gels, 3)
    assert choice.shares.tolist() == [0.65, 0.3, 0.05]
    assert choice.gels["temperature_C"].tolist() == pytest.approx([100, 150, 200], abs=1.5)
    assert choice.low["temperature_C"].tolist() == pytest.approx([96, 146, 196], abs=1)
    assert choice.high["temperature_C"].tolist() == pytest.approx([104, 154, 204], abs=1)
    assert choice.high["Si/Al"].tolist() == [2, np.inf, 0]
    assert (choice.gels["time_h"].to_numpy()[choice.assignment] == gels["time_h"]).all()
    assert len(choice.gels.merge(gels)) == 3


def test_a_component_outside_the_twelve_parameters_makes_a_different_recipe():
    gels = draws((FLUORIDE, 60), (FLUORIDE | {"H2O": 6}, 60), (FLUORIDE | {"Sn": 0.01}, 30))
    assert (choose(gels, 2).gels["Sn"] > 0).tolist() == [False, True]


def test_no_recipe_is_offered_twice():
    assert choose(draws((SODIUM, 30), (FLUORIDE, 10)), 10).shares.tolist() == [0.75, 0.25]


def test_no_recipes_is_refused():
    with pytest.raises(InputError, match="at least 1"):
        choose(draws((SODIUM, 3)), 0)
