"""The ranking table: its columns, its order and its short list."""

import numpy as np
import pandas as pd

from zeodiff.screening.ranker import NEAREST

VOLUME_RANGE_A3_SI = 5
# Each column, with its decimals if it is a measured number.
COLUMNS: dict[str, int | None] = {
    "rank": None,
    "id": None,
    "score": 4,
    "hull_distance_kj_mol_si": 3,
    "house": None,
    "si_fraction": 3,
    "status": None,
    "shortlist": None,
    "volume_range": None,
    "volume_a3_si": 3,
    "framework_density": 3,
    "above_quartz_kj_mol_si": 3,
    "energy_kj_mol_si": 3,
    "same_as": None,
    **{
        f"nearest_{place}{suffix}": decimals
        for place in range(1, NEAREST + 1)
        for suffix, decimals in (("", None), ("_distance", 4))
    },
    "map_1": 4,
    "map_2": 4,
    "on_map": None,
    "t_atoms": None,
    "geometry": None,
    "source": None,
    "source_cell_a3": 2,
}
DECIMALS = {name: decimals for name, decimals in COLUMNS.items() if decimals is not None}


def ranking_table(rows: pd.DataFrame) -> pd.DataFrame:
    """Sort by score, with ties in the order of the index and failures last, and add the ranks."""
    table = rows.reindex(columns=list(COLUMNS)).astype(dict.fromkeys(DECIMALS, float))
    table["framework_density"] = 1000 / table["volume_a3_si"]
    table = table.round(DECIMALS).sort_index()
    table = table.sort_values("score", ascending=False, kind="stable")
    table["rank"] = table["score"].rank(ascending=False, method="first")
    lower = np.floor(table["volume_a3_si"] / VOLUME_RANGE_A3_SI) * VOLUME_RANGE_A3_SI
    # "55 to 60", since a spreadsheet reads 5-10 as a date.
    names = {low: f"{low:.0f} to {low + VOLUME_RANGE_A3_SI:.0f}" for low in lower.dropna().unique()}
    table["volume_range"] = lower.map(names)
    promising = table[(table["score"] > 0) & table["same_as"].isna()]
    by_volume = promising.groupby("volume_range")["hull_distance_kj_mol_si"]
    table["shortlist"] = by_volume.rank(method="first")
    whole = dict.fromkeys(("rank", "shortlist", "t_atoms"), "Int64")
    return table.astype(whole | {"on_map": "boolean"})


def shortlist(table: pd.DataFrame, per_range: int = 5) -> pd.DataFrame:
    """New frameworks that look like known ones: by volume range, then nearest the hull first."""
    chosen = table[(table["shortlist"] <= per_range).fillna(False)]
    lower = chosen["volume_a3_si"] // VOLUME_RANGE_A3_SI
    return chosen.iloc[np.lexsort((chosen["shortlist"].to_numpy(int), lower))]
