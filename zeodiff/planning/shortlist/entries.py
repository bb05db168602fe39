"""Find the structures of a ranking's rows in the files that they came from."""

from functools import partial
from pathlib import Path, PureWindowsPath

import pandas as pd
from ase import Atoms

from zeodiff.chemistry.structure.files import StructureEntry, iter_structures
from zeodiff.errors import InputError


def entries_of_rows(rows: pd.DataFrame, folder: Path) -> list[StructureEntry]:
    """With one pass over each file. The entry of a missing or changed structure cannot be read."""
    paths = [_located(Path(source), folder) for source in rows["source"]]
    places = [
        (path, row.id if pd.isna(row.source_index) else int(row.source_index))
        for path, row in zip(paths, rows.itertuples(), strict=True)
    ]
    found: dict[tuple, list[StructureEntry]] = {place: [] for place in places}
    for path in filter(Path.is_file, dict.fromkeys(paths)):
        for number, entry in enumerate(iter_structures([path]), 1):
            for place in found.keys() & {(path, number), (path, entry.id)}:
                found[place].append(entry)
    return [
        StructureEntry(row.id, place[0], partial(_checked, found[place], place[0], row))
        for place, row in zip(places, rows.itertuples(), strict=True)
    ]


def _located(source: Path, folder: Path) -> Path:
    """A ranking and its structures may have been moved together, from any system."""
    beside = folder / PureWindowsPath(source).name
    return beside if beside.is_file() and not source.is_file() else source


def _checked(entries: list[StructureEntry], path: Path, row: pd.Series) -> Atoms:
    if not path.is_file():
        raise InputError(f"the structure file {path} does not exist")
    if len(entries) != 1:
        count = "several structures" if entries else "no structure"
        raise InputError(f"{path} has {count} with the id {row.id}")
    atoms = entries[0].read()
    # The slack is for a spreadsheet's rounding.
    if abs(atoms.cell.volume - row.source_cell_a3) > 0.51:
        raise InputError(
            f"{row.id} in {path} is not the structure that was ranked: its cell is "
            f"{atoms.cell.volume:.0f} Å³, not {row.source_cell_a3:.0f}. Rank it again"
        )
    return atoms
