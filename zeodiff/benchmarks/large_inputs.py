"""Time and memory of commands at their limits: python -m zeodiff.benchmarks.large_inputs

The inputs are made up, or are copies of ZeoSyn's rows. Those past a limit are meant to be refused.
"""

import contextlib
import shlex
from tempfile import TemporaryDirectory

import pandas as pd

from zeodiff.benchmarks.speed import lab_results
from zeodiff.benchmarks.whole_command import run_measured
from zeodiff.data.sheet import as_sheet
from zeodiff.data.syntheses import read_routes
from zeodiff.errors import one_line_errors
from zeodiff.storage.datasets import ZEOSYN, data_path

_WITHIN = {
    "500,000 draws as JSON": "sample CHA --osda TMAda -n 500000 --out draws.json",
    "precedents from 320,000 routes": "suggest SSZ-13 --osda TMAda --literature routes.csv",
    "reading 50,000 results": "lab-read 50000.csv",
    "predicting their products": "predict 50000.csv --out products.csv",
    "their next batch": "next 50000.csv --target SSZ-13 --osda TMAda",
    "an OSDA of 400 atoms": f"sample MFI --osda {'C' * 399}N",
}
_PAST = {
    "too many draws": "sample CHA --osda TMAda -n 3000000",
    "too many results": "lab-read 60000.csv",
    "too large an OSDA": f"sample MFI --osda {'C' * 400}N",
}


def _write_inputs() -> None:
    for rows in (50_000, 60_000):
        lab_results(rows).to_csv(f"{rows}.csv", index=False)
    sheet = as_sheet(read_routes(data_path(ZEOSYN)).table)
    copies = (sheet.assign(doi=sheet["doi"] + f".{n}") for n in range(320_000 // len(sheet) + 1))
    pd.concat(copies)[:320_000].to_csv("routes.csv", index=False)


def main() -> None:
    with TemporaryDirectory() as folder, contextlib.chdir(folder):
        _write_inputs()
        for name, line in (_WITHIN | _PAST).items():
            used = run_measured(shlex.split(line), "cache", may_fail=name in _PAST)
            memory_gb = used["peak_all_mb"] / 1000
            print(f"{name:32}{used['cpu_seconds']:6.0f} CPU s{memory_gb:6.1f} GB", flush=True)


if __name__ == "__main__":
    with one_line_errors():
        main()
