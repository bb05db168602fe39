import pandas as pd

from zeodiff.chemistry.gel import gels_of, joined_recipes, recipe_table
from zeodiff.models import recipe_model as model
from zeodiff.planning.sampling import sample


def test_a_table_is_the_same_whether_it_is_made_whole_or_in_parts():
    gels = gels_of(sample("AFI", "TEAOH", n=200, seed=0))
    parts = [recipe_table(gels[start : start + 10]) for start in range(0, 200, 10)]
    assert len({tuple(part.columns) for part in parts}) > 1
    pd.testing.assert_frame_equal(joined_recipes(parts), recipe_table(gels))


def test_draws_in_several_batches_are_all_there_and_differ(monkeypatch):
    monkeypatch.setattr(model, "DRAWS_AT_ONCE", 20)
    recipes = sample("AFI", "TEAOH", n=50, seed=0)
    assert list(recipes.index) == list(range(50))
    assert not recipes.filter(like="/T").isna().any(axis=None)
    assert not recipes[:20].equals(recipes[20:40].reset_index(drop=True))
