"""Time and memory of `zeodiff plan`: the best candidates of a screen, to plans with OSDAs."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import psutil

from zeodiff.benchmarks.whole_command import run_measured
from zeodiff.errors import one_line_errors
from zeodiff.storage.datasets import data_path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", nargs="?", type=Path, help="default: hypothetical/pcod.extxyz")
    parser.add_argument("--top", type=int, default=20)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--out", type=Path, help="a new folder that keeps the ranking and plans")
    options = parser.parse_args()
    with one_line_errors(), TemporaryDirectory() as scratch:
        source = options.input or data_path("hypothetical/pcod.extxyz")
        (folder := options.out or Path(scratch, "out")).mkdir(parents=True)
        ranking, page, summary = (str(folder / n) for n in ("rank.csv", "plans.html", "top.csv"))
        commands = {
            "rank": [str(source), "--out", ranking],
            "plan": [ranking, "--top", str(options.top), "--out", page, "--summary", summary],
        }
        # The kernels are compiled once for each installation, which is no part of these times.
        run_measured(["dock", "SOD", "--osda", "TMA"], scratch)
        run_measured(["relax", "SOD", "--out", str(Path(scratch, "SOD.csv"))], scratch)
        runs = {}
        for name, arguments in commands.items():
            command = [name, *arguments, "--workers", str(options.workers)]
            measured = run_measured(command, cache=Path(scratch, f"empty-for-{name}"))
            runs[name] = measured | {"load": psutil.getloadavg()[0]}
        print(pd.DataFrame(runs).T.to_string(float_format="{:.1f}".format))
        table = pd.read_csv(summary)
        planned = table[table["status"] == "ok"]
        print(
            f"{len(planned)} of {len(table)} candidates have a plan, and "
            f"{planned['smiles'].count()} an OSDA, of {planned['smiles'].nunique()} kinds."
        )


if __name__ == "__main__":
    main()
