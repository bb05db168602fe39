import math

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zeodiff.chemistry.gel import PARAMETERS
from zeodiff.errors import InputError
from zeodiff.evaluation.recipe_files import read_recipes
from zeodiff.tables import write_table

HEADER = ",".join(["framework", "osda", *PARAMETERS])
GEL = "15,inf,inf,inf,0.1,0,0.3,0,30,0.2"


@settings(max_examples=15)
@given(
    st.lists(st.floats(0, 1e4), min_size=12, max_size=12), st.sampled_from(["csv", "tsv", "xlsx"])
)
def test_written_recipes_read_back(tmp_path_factory, values, suffix):
    path = tmp_path_factory.mktemp("r") / f"recipes.{suffix}"
    recipe = dict(zip(PARAMETERS, values, strict=True)) | {"Si/B": math.inf, "Ti/T": 0.02}
    write_table(pd.DataFrame([{"framework": "-CLO", "osda": "TMAOH"} | recipe]), path)
    (found,) = read_recipes(path).to_dict("records")
    assert found == pytest.approx(recipe | {"framework": "CLO", "osda": "C[N+](C)(C)C"})


def test_a_row_of_units_is_applied_and_a_dash_is_no_osda(tmp_path):
    (tmp_path / "r.csv").write_text(f"{HEADER}\n{',' * 12}K,days\nLTA,-,{GEL},373.15,2\n")
    recipe = read_recipes(tmp_path / "r.csv").iloc[0]
    assert recipe[["temperature_C", "time_h", "osda"]].to_list() == pytest.approx([100, 48, ""])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("", "no recipes"),
        (f",TMA,{GEL},150,24", "row 2: no framework"),
        (f"CHA,TEA,{GEL},150,24", "row 2: .*ambiguous"),
        (f"CHA,TMA,{GEL},150,", "row 2: time_h is empty"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, cause):
    (tmp_path / "r.csv").write_text(f"{HEADER}\n{row}\n")
    with pytest.raises(InputError, match=cause):
        read_recipes(tmp_path / "r.csv")
