"""Throughput and peak memory of `zeodiff rank`, on an input and on several times that input."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import ase.io
import pandas as pd

from zeodiff.benchmarks.whole_command import run_measured
from zeodiff.chemistry.structure.files import iter_structures
from zeodiff.errors import one_line_errors
from zeodiff.storage.datasets import data_path


def write_copies(source: Path, copies: int, path: Path) -> None:
    """Each copy has its own origin and id, so that no result is reused."""
    with path.open("w") as file:
        for copy in range(copies):
            for entry in iter_structures([source]):
                atoms = entry.read()
                atoms.translate(0.01 * copy)
                atoms.info = {"id": f"{entry.id}.{copy}"}
                ase.io.write(file, atoms, format="extxyz")


def measure(structures: Path, workers: int) -> dict[str, float]:
    """Run the whole command, start-up and output included, with an empty cache."""
    with TemporaryDirectory() as folder:
        out = Path(folder) / "ranking.csv"
        arguments = ["rank", str(structures), "--out", str(out), "--workers", str(workers)]
        used = run_measured(arguments, cache=folder)
        table = pd.read_csv(out)
    return {
        "structures": len(table),
        "failed": table["score"].isna().sum(),
        "moved": (table["geometry"] == "relaxed").sum(),
        "per_second": len(table) / used["seconds"],
        **used,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", nargs="?", type=Path, help="default: hypothetical/pcod.extxyz")
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    with one_line_errors(), TemporaryDirectory() as folder:
        source = options.input or data_path("hypothetical/pcod.extxyz")
        runs = []
        for copies in options.copies:
            write_copies(source, copies, Path(folder) / "input.extxyz")
            runs.append(measure(Path(folder) / "input.extxyz", options.workers))
        table = pd.DataFrame(runs)
        table["memory_ratio"] = table["peak_all_mb"] / table["peak_all_mb"][0]
        print(table.to_string(index=False, float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
