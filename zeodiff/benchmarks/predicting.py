"""How long `zeodiff predict` takes: python -m zeodiff.benchmarks.predicting

Each case is the whole command in a new process, with an empty cache.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import typer

from zeodiff.benchmarks.whole_command import run_measured
from zeodiff.errors import one_line_errors

_FORMULA = "1 SiO2 : 0.025 Al2O3 : 0.1 Na2O : 0.2 SDA : 40 H2O"
_NEW_MOLECULE = "CC[N+]1(C)CCC(C2CCCC2)C(C)C1"


def random_gels(n: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    ranges = {"Al2O3": (0.002, 0.1), "Na2O": (0.02, 0.3), "SDA": (0.05, 0.5), "H2O": (10, 60)}
    ranges |= {"temperature_C": (120, 190), "time_h": (24, 300)}
    values = {name: rng.uniform(*ends, n).round(4) for name, ends in ranges.items()}
    return pd.DataFrame({"osda": rng.choice(["TMAdaOH", "TEAOH", "TPAOH"], n), "SiO2": 1, **values})


def main(gels: int = 10_000) -> None:
    one = [_FORMULA, "--temperature", "160", "--time", "4d", "--osda"]
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        random_gels(gels).to_csv(folder / "gels.csv", index=False)
        cases: dict[str, list] = {
            "one gel": [*one, "TMAdaOH"],
            "one gel with a new molecule": [*one, _NEW_MOLECULE],
            "one gel, with its page": [*one, "TMAdaOH", "--out", folder / "gel.html"],
            f"{gels:,} gels with three OSDAs": [folder / "gels.csv", "--out", folder / "out.csv"],
        }
        used = {
            name: run_measured(["predict", *map(str, arguments)], folder / f"cache-{number}")
            for number, (name, arguments) in enumerate(cases.items())
        }
    print(pd.DataFrame(used).T[["seconds", "cpu_seconds", "peak_main_mb"]].round(1).to_string())


if __name__ == "__main__":
    with one_line_errors():
        typer.run(main)
