"""The shipped table of quick binding energies: every known net with every published OSDA."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from zeodiff.storage.model_file import SHIPPED_DIR, ModelFile, read_model_file, write_model_file

TABLE_PATH = SHIPPED_DIR / "binding.safetensors"
COLUMNS = ("kj_mol_osda", "loading", "t_atoms", "single_kj_mol")
# Raise it, and rebuild the table, with any change that alters the quick pass's energies.
VERSION = 1
_KIND = "table of binding energies"


@dataclass(frozen=True, eq=False)
class Table:
    """`values[codes[code], keys[key]]` holds `COLUMNS`."""

    codes: dict[str, int]
    keys: dict[str, int]
    values: np.ndarray


@cache
def shipped_energies() -> Table:
    file = read_model_file(TABLE_PATH, _KIND)
    codes, keys = ({name: i for i, name in enumerate(file.config[k])} for k in ("codes", "keys"))
    return Table(
        codes, keys, np.stack([file.arrays[name] for name in COLUMNS], -1, dtype=np.float32)
    )


def ship_energies(codes: list[str], keys: list[str], values: np.ndarray) -> None:
    """Half precision keeps three figures, which is more than the search repeats to."""
    columns = dict(zip(COLUMNS, np.moveaxis(values, -1, 0), strict=True))
    arrays = {name: column.clip(max=6e4).astype(np.float16) for name, column in columns.items()}
    for count in ("loading", "t_atoms"):
        arrays[count] = columns[count].astype(np.uint16)
    write_model_file(ModelFile(_KIND, {"codes": codes, "keys": keys}, arrays), TABLE_PATH)
