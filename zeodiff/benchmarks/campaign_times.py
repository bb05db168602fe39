"""The processor time of each step of a campaign, with the models warm.

python -m zeodiff.benchmarks.campaign_times [--entries 5000]
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from zeodiff.campaigns import Campaign, Settings, Workspace, warm_up

SYSTEMS = {"SSZ-13": "TMAda", "ZSM-5": "TPABr", "SAPO-34": "morpholine", "BEA": "TEAOH"}
SYSTEMS |= {"LTA": "none"}
Step = tuple[str, Callable[[], object]]


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def steps_of(campaign: Campaign) -> Iterator[Step]:
    yield "first batch", campaign.propose
    yield "record", partial(campaign.record, "B1-1", product="amorphous")
    yield "next batch", campaign.propose
    yield "reopen and print", lambda: campaign.batch(2).html()
    yield "map", campaign.phase_map


def steps_at_scale(campaign: Campaign, entries: int) -> Iterator[Step]:
    """With invented runs, all at one temperature and time, which is the hardest to match."""
    rng = np.random.default_rng(0)
    amounts = rng.uniform([0.01, 0.03, 0.1, 20], [0.05, 0.2, 0.4, 50], (entries, 4))
    formula = "1 SiO2 : {:.4f} Al2O3 : {:.3f} Na2O : {:.3f} TMAdaOH : {:.1f} H2O"
    runs = {"gel": [formula.format(*row) for row in amounts], "temperature_C": 160, "time_h": 96}
    products = rng.choice(["CHA", "MOR", "amorphous"], entries)
    table = pd.DataFrame(runs | {"product": products}).to_csv(index=False).encode()
    yield "import", partial(campaign.import_table, "runs.csv", table)
    yield "import again", partial(campaign.import_table, "runs.csv", table)
    yield "list", campaign.entries
    yield "record", partial(campaign.record, "G1", note="checked")
    yield "next batch", campaign.propose
    yield "map", campaign.phase_map


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, help="time one campaign that has this many runs")
    entries = parser.parse_args().entries
    print(f"Warming up: {seconds(warm_up):.1f} s. Seconds for each step, with six recipes a batch:")
    systems, times = {"SSZ-13": "TMAda"} if entries else SYSTEMS, {}
    with tempfile.TemporaryDirectory() as folder:
        for target, osda in systems.items():
            campaign = Workspace(folder).create(target, Settings(osda=osda))
            steps = steps_at_scale(campaign, entries) if entries else steps_of(campaign)
            times[target] = {name: seconds(work) for name, work in steps}
    print(pd.DataFrame(times).T.round(2).to_string())


if __name__ == "__main__":
    main()
