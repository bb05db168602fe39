import numpy as np
import pandas as pd
import pytest

from zeodiff.data.splits import split_routes, validation_sides
from zeodiff.errors import InputError


@pytest.fixture(scope="module")
def routes():
    """Forty frameworks, where each paper reports on two neighbours and some routes have none."""
    rng = np.random.default_rng(0)
    paper = rng.integers(160, size=800)
    framework = (paper // 4 + rng.integers(2, size=800) * (paper % 2)) % 40
    table = pd.DataFrame({"framework": framework, "osda": rng.integers(5, size=800), "doi": paper})
    table = table.astype(str)
    table.loc[::10, "doi"] = ""
    return table


def shared(first, second, column):
    return set(first[column]) & set(second[column]) - {""}


@pytest.mark.parametrize("seed", range(3))
def test_training_loses_the_test_frameworks_and_their_papers_and_no_more(routes, seed):
    train, test = split_routes(routes, "discovery", seed)
    leaky, same = split_routes(routes, "framework", seed)
    assert test.equals(same) and test["framework"].nunique() == 8
    assert not shared(train, test, "framework") and not shared(train, test, "doi")
    assert set(leaky.drop(train.index)["doi"]) == shared(leaky, test, "doi") != set()


def test_validation_hides_frameworks_and_papers_on_that_split_alone(routes):
    fitted, held = (routes[side] for side in validation_sides(routes, "systems", 0, "discovery"))
    assert held["framework"].nunique() == 5
    assert not shared(fitted, held, "framework") and not shared(fitted, held, "doi")
    fitted, held = validation_sides(routes, "systems", 0, "system")
    assert (fitted != held).all() and shared(routes[fitted], routes[held], "framework")


def test_one_papers_routes_are_validated_by_system(routes):
    fitted, held = validation_sides(routes.assign(doi="one"), "systems", 0, "discovery")
    assert held.any() and (fitted != held).all()


def test_routes_without_papers_are_refused(routes):
    with pytest.raises(InputError, match="the discovery split needs a column doi"):
        split_routes(routes.assign(doi=""), "discovery", 0)
