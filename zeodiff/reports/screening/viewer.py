"""The best of a ranking as a chemiscope file: a map, linked to the relaxed structures."""

import gzip
import json
import warnings
from pathlib import Path

from zeodiff.screening.ranking import Ranking
from zeodiff.storage.atomic import write_bytes

_NUMBERS = {
    "rank": "",
    "score": "",
    "hull_distance_kj_mol_si": "kJ/mol Si",
    "above_quartz_kj_mol_si": "kJ/mol Si",
    "volume_a3_si": "Å³/Si",
    "si_fraction": "",
    "map_1": "",
    "map_2": "",
}
_TEXTS = ("id", "house", "same_as", "nearest_1", "nearest_2", "nearest_3")
# The viewer's plots read markup in labels, so a name's angle brackets become their look-alikes.
_INERT = str.maketrans("<>", "‹›")


def write_viewer_file(ranking: Ranking, path: Path) -> None:
    import chemiscope

    table = ranking.table[ranking.table.index.isin(ranking.structures)]
    properties = {
        name: {"target": "structure", "values": table[name].astype(float).tolist()}
        | ({"units": units} if units else {})
        for name, units in _NUMBERS.items()
    }
    for name in _TEXTS:
        texts = [text.translate(_INERT) for text in table[name].fillna("")]
        properties[name] = {"target": "structure", "values": texts}
    axes = {"x": "map_1", "y": "map_2", "color": "hull_distance_kj_mol_si"}
    with warnings.catch_warnings(action="ignore"):  # about a single structure's short lists
        content = chemiscope.create_input(
            [ranking.structures[position] for position in table.index],
            metadata={"name": "zeodiff ranking"},
            properties=properties,
            settings={
                "map": {axis: {"property": name} for axis, name in axes.items()},
                "structure": [{"unitCell": True}],
            },
        )
    write_bytes(path, gzip.compress(json.dumps(content).encode(), compresslevel=3, mtime=0))
