"""Does a score belong to the net? Rank clean files, and a shaken supercell of each."""

import argparse
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from ase import Atoms

from zeodiff.chemistry.structure.files import iter_structures
from zeodiff.errors import one_line_errors
from zeodiff.screening.ranking import rank_structures
from zeodiff.storage.datasets import data_path

SETS = ("iza/cif", "hypothetical/pcod.extxyz")
SAME_SCORE = 0.1


def shaken(atoms: Atoms, noise_a: float, rng: np.random.Generator) -> Atoms:
    """Doubled along its shortest edge, shuffled and turned, with noise on every coordinate."""
    atoms = atoms.repeat(1 + (np.arange(3) == atoms.cell.lengths().argmin()))
    atoms = atoms[rng.permutation(len(atoms))]
    atoms.rotate(rng.uniform(0, 360), rng.normal(size=3), rotate_cell=True)
    atoms.rattle(noise_a, rng=rng)
    return atoms


def compare(
    source: Path, every: int, noise_a: float, seed: int, workers: int | None
) -> pd.DataFrame:
    """A row for each structure whose clean file can be ranked."""

    def sample() -> Iterator[Atoms]:
        for entry in islice(iter_structures([source]), 0, None, every):
            atoms = entry.read()
            atoms.info["id"] = entry.id
            yield atoms

    rng = np.random.default_rng(seed)
    clean, noisy = (
        rank_structures(structures, workers=workers, keep_structures=0).table.sort_index()
        for structures in (sample(), (shaken(atoms, noise_a, rng) for atoms in sample()))
    )
    table = clean[["id", "score"]].assign(
        change=(noisy["score"] - clean["score"]).abs(), status=noisy["status"]
    )
    return table.dropna(subset="score")


def summary(table: pd.DataFrame) -> dict[str, float]:
    return {
        "nets": len(table),
        "refused": (table["status"] != "ok").sum(),
        f"percent_within_{SAME_SCORE}": 100 * (table["change"] <= SAME_SCORE).mean(),
        "median_change": table["change"].median(),
        "largest_change": table["change"].max(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", type=Path, help=f"default: {' and '.join(SETS)}")
    parser.add_argument("--every", type=int, default=1, help="take every n-th structure")
    parser.add_argument("--noise", type=float, default=0.1, help="standard deviation, in Å")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    with one_line_errors():
        tables = {
            str(source): compare(
                source, options.every, options.noise, options.seed, options.workers
            )
            for source in options.inputs or map(data_path, SETS)
        }
        tables["all"] = everything = pd.concat(tables.values())
        rows = pd.DataFrame(map(summary, tables.values()), [Path(name).name for name in tables])
        print(rows.to_string(float_format="{:.3f}".format))
        if len(moved := everything[~(everything["change"] <= SAME_SCORE)]):
            print(f"\n{moved.to_string(index=False)}")


if __name__ == "__main__":
    main()
