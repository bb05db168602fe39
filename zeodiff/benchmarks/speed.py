"""How long each command, call and page takes: python -m zeodiff.benchmarks.speed [NAME...]

The unit is the time that Python takes to import torch, pandas and RDKit. Each job runs first with
what the jobs before it left in a new cache, and then again. Names, such as `suggest`, choose jobs.
"""

import contextlib
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import ase.io
import numpy as np
import pandas as pd
import psutil
import requests
import typer

import zeodiff
from zeodiff.benchmarks.powder import simulated_scan
from zeodiff.chemistry.framework import shipped_geometry
from zeodiff.errors import one_line_errors
from zeodiff.powder.reflections import LIBRARY_PATH, read_library

_GEL = "1 SiO2 : 0.025 Al2O3 : 0.1 Na2O : 0.2 TMAdaOH : 40 H2O"
_PRODUCTS = ["amorphous", "MOR", "SSZ-13 + MOR", "quartz", "SSZ-13", "ANA", "ZSM-5", "magadiite"]
_CODES = ["SOD", "CHA", "LTA", "FER", "MOR", "AFI", "AEI", "GIS", "TON", "MTW"]
_COMMANDS = {
    "help": "--help",
    "describe": "describe CHA",
    "weigh": f"weigh '{_GEL}'",
    "lab-read": "lab-read lab.csv",
    "sample": "sample CHA --osda TMAda --out draws.csv",
    "suggest": "suggest SSZ-13 --osda TMAda",
    "suggest html": "suggest SSZ-13 --osda TMAda --out plan.html",
    "predict": f"predict '{_GEL}' --temperature 160 --time 4d",
    "predict table": "predict lab.csv --out products.html",
    "next": "next lab.csv --target SSZ-13 --osda TMAda --out next.html",
    "osdas": "osdas CHA",
    "dock": "dock CHA --osda TMAda",
    "xrd": "xrd scan.xy --out phases.html",
    "relax": "relax nets.extxyz --quiet",
    "rank": "rank nets.extxyz --quiet",
}
_CALLS: dict[str, Callable[[], object]] = {
    "describe": lambda: zeodiff.describe("CHA"),
    "weigh": lambda: zeodiff.weigh(_GEL),
    "read_syntheses": lambda: zeodiff.read_syntheses("lab.csv"),
    "sample": lambda: zeodiff.sample("CHA", "TMAda"),
    "suggest": lambda: zeodiff.suggest("SSZ-13", "TMAda"),
    "predict": lambda: zeodiff.predict("lab.csv"),
    "next_batch": lambda: zeodiff.next_batch("lab.csv", "SSZ-13", "TMAda"),
    "rank_osdas": lambda: zeodiff.rank_osdas("CHA"),
    "dock": lambda: zeodiff.dock("CHA", "TMAda"),
    "identify_phases": lambda: zeodiff.identify_phases("scan.xy"),
    "rank": lambda: zeodiff.rank("nets.extxyz"),
}
_Jobs = Iterator[tuple[str, Callable[[], object]]]


def lab_results(rows: int) -> pd.DataFrame:
    """Random gels, with random products."""
    rng = np.random.default_rng(0)
    ranges = {"Si/Al": (5, 100), "Na/Si": (0.05, 0.8), "SDA/Si": (0.03, 0.4), "H2O/Si": (10, 60)}
    ranges |= {"temperature_C": (130, 180), "time_h": (24, 240)}
    gels = {name: low * (high / low) ** rng.random(rows) for name, (low, high) in ranges.items()}
    osdas = rng.choice(["TMAda", "TEAOH", "TPAOH"], rows, p=[0.8, 0.1, 0.1])
    return pd.DataFrame(gels).round(3).assign(osda=osdas, product=rng.choice(_PRODUCTS, rows))


def write_inputs(rows: int) -> None:
    """A lab's results, a tenth as many shaken frameworks, and one powder pattern."""
    lab_results(rows).to_csv("lab.csv", index=False)
    rng = np.random.default_rng(0)
    nets = [shipped_geometry(code) for code in islice(cycle(_CODES), rows // 10)]
    for number, atoms in enumerate(nets):
        atoms.rattle(0.03, rng=rng)
        atoms.info = {"id": f"net-{number}"}
    ase.io.write("nets.extxyz", nets)
    scan = simulated_scan([(read_library(LIBRARY_PATH, ["CHA"]).models[0], 1)], rng)
    np.savetxt("scan.xy", np.column_stack([scan.angles_deg, scan.intensities]))


def _python(*arguments: str) -> None:
    subprocess.run([sys.executable, *arguments], stdout=subprocess.DEVNULL, check=True)


def _commands_and_calls() -> _Jobs:
    for name, line in _COMMANDS.items():
        yield f"command {name}", partial(_python, "-m", "zeodiff", *shlex.split(line))
    for name, call in _CALLS.items():
        yield f"call {name}", call


def _pages() -> _Jobs:
    """In the warm app, from a click until the finished page has arrived."""
    with zeodiff.serve("campaigns", 0, open_browser=False) as server:
        browser, workspace = requests.Session(), zeodiff.Workspace(server.folder)
        browser.trust_env = False  # no proxy
        browser.get(server.url)
        server.jobs.wait_until_warm()

        def visit(path: str, form: dict[str, str] | None = None) -> None:
            url = server.url.partition("?")[0] + path
            sent = form and form | {"token": str(time.time())}
            page = browser.post(url, sent) if sent else browser.get(url)
            if [job.ended.wait() for job in server.jobs.unfinished()]:
                page = browser.get(page.url)
            page.raise_for_status()
            if form and "/batches/" not in page.url:
                raise RuntimeError(f"{path} gave no recipes")

        campaign = workspace.create("SSZ-13", zeodiff.Settings(osda="TMAdaOH"))
        own = f"campaigns/{campaign.id}/"
        form = {"n": "6", "size": "23", "size_unit": "liner_ml", "follow_papers": "y"}
        yield "page first batch", partial(visit, own + "conditions", form)
        campaign.import_table("lab.csv", Path("lab.csv").read_bytes())
        yield "page next batch", partial(visit, own + "conditions", form)
        yield "page home", partial(visit, "")
        yield "page shelf", partial(visit, "shelf")
        yield "page gel", partial(visit, f"gel?gel={_GEL}&temperature=160&time=4d")
        for name in ("osdas", "pose", "conditions", "batches", "results", "map"):
            yield f"page {name}", partial(visit, own + name)


def _timed(job: Callable[[], object]) -> np.ndarray:
    """Seconds on the clock, and CPU seconds with those of every child process."""

    def clocks() -> np.ndarray:
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        return np.array([time.perf_counter(), sum(sum(one.cpu_times()[:4]) for one in family)])

    started = clocks()
    job()
    return clocks() - started


def main(
    names: Annotated[list[str] | None, typer.Argument()] = None,
    rows: Annotated[int, typer.Option(min=20, help="Of the lab's table.")] = 200,
    repeats: Annotated[int, typer.Option(min=1, help="The quickest of these counts.")] = 3,
) -> None:
    imports = partial(_python, "-c", "import torch, pandas, rdkit.Chem")
    with TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["ZEODIFF_CACHE"] = str(Path(folder, "cache"))
        write_inputs(rows)
        unit = np.min([_timed(imports) for _ in range(repeats + 1)], axis=0)
        print(f"The imports take {unit[0]:.2f} s, and {unit[1]:.2f} s of CPU.")
        print(f"{'':24}{'first':>8}{'its CPU':>8}{'again':>8}{'its CPU':>8}")
        for jobs in (_commands_and_calls(), _pages() if "page" in (names or ["page"]) else ()):
            for name, job in jobs:
                if not names or set(names) & set(name.split()):
                    first, *later = (_timed(job) / unit for _ in range(repeats + 1))
                    ratios = "".join(f"{ratio:8.2f}" for ratio in (*first, *np.min(later, axis=0)))
                    print(f"{name:24}{ratios}", flush=True)


if __name__ == "__main__":
    with one_line_errors():
        typer.run(main)
