import pandas as pd
import pytest

from zeodiff.benchmarks.ingredients import summary


def rows(changes, copies=1):
    return pd.DataFrame(
        {"variant": name, "system": f"{unit}|{copy}", "unit": unit, "energy": unit + sign * change}
        for name, sign in (("default", 0), ("other", 1))
        for unit, change in enumerate(changes)
        for copy in range(copies)
    )


@pytest.mark.parametrize("copies", [1, 5])
def test_the_error_is_paired_and_systems_that_move_together_count_once(copies):
    changes = pd.Series([0.1, 0.4, -0.2, 0.3])
    table = summary(rows(changes, copies))
    assert table["energy"].diff().iloc[1] == pytest.approx(changes.mean())
    assert table["energy_change_error"].tolist() == pytest.approx([0, changes.sem()])
