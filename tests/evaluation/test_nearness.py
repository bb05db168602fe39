import math

import numpy as np
import pytest

from zeodiff.chemistry.gel import PARAMETERS
from zeodiff.evaluation.nearness import bench_scores

ROUTE = dict.fromkeys(PARAMETERS, 0.0) | {"Si/Al": 20, "H2O/T": 30}
ROUTE |= {"temperature_C": 160, "time_h": 100}


def rows(*changes):
    return np.array([list((ROUTE | change).values()) for change in changes], float)


@pytest.mark.parametrize(
    ("name", "near", "far"),
    [
        ("Si/Al", 39, 41),
        ("Na/T", 0.019, 0.021),
        ("temperature_C", 140, 139),
        ("time_h", 71, 69),
        ("time_h", 499, 501),
    ],
)
def test_the_edges_of_near(name, near, far):
    scores = bench_scores(rows({name: far}, {name: near, "OH/T": 5}), rows({}))
    assert (scores["near_1"], scores["near_10"]) == (0, 1)


def test_too_short_goes_by_the_shortest_route_and_not_by_a_filler():
    ours = rows({"time_h": 49}, {"time_h": 51})
    assert bench_scores(ours, rows({}, {"time_h": 300}))["too_short"] == 0.5
    unsure = bench_scores(rows({"time_h": 500}), rows({"time_h": 24}))
    assert unsure["near_1"] == 1
    assert math.isnan(unsure["too_short"])
