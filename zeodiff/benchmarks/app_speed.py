"""How long the warm app takes from a click to recipes: python -m zeodiff.benchmarks.app_speed"""

import re
import tempfile
import time
from typing import Annotated

import pandas as pd
import psutil
import requests
import typer

from zeodiff.campaigns import Settings, Workspace
from zeodiff.errors import InputError, one_line_errors
from zeodiff.web.server import serve

_PAIRS = {
    "SSZ-13": "TMAdaOH",
    "ZSM-5": "TPABr",
    "SAPO-34": "morpholine",
    "beta": "TEAOH",
    "zeolite A": "none",
}


def _cpu_s() -> float:
    this = psutil.Process()
    return sum(sum(each.cpu_times()[:2]) for each in [this, *this.children(recursive=True)])


def _click(browser: requests.Session, url: str, recipes: int) -> dict[str, float]:
    """From sending the form of conditions until the page of cards has arrived."""
    form = {"n": str(recipes), "size": "23", "size_unit": "liner_ml"}
    form |= {"follow_papers": "y", "add_seeds": "y", "token": str(time.time())}
    started_s, started_cpu_s = time.perf_counter(), _cpu_s()
    page = browser.post(url, form)
    if "/jobs/" in page.url:
        while not browser.get(f"{page.url}/status").json()["has_ended"]:
            time.sleep(0.5)  # as the page of progress does
        page = browser.get(page.url)
    if not re.search(r"/batches/\d+$", page.url):
        raise InputError(f"{url} gave no recipes")
    return {"seconds": time.perf_counter() - started_s, "cpu_seconds": _cpu_s() - started_cpu_s}


def main(recipes: Annotated[int, typer.Option(min=1)] = 6) -> None:
    times = {}
    with tempfile.TemporaryDirectory() as folder, serve(folder, 0, open_browser=False) as server:
        browser = requests.Session()
        browser.trust_env = False  # no proxy
        browser.get(server.url)
        server.jobs.wait_until_warm()
        for target, osda in _PAIRS.items():
            campaign = Workspace(folder).create(target, Settings(osda=osda))
            url = f"{server.url.partition('?')[0]}campaigns/{campaign.id}/conditions"
            times["first batch", target] = _click(browser, url, recipes)
            for entry in campaign.entries():
                campaign.record(entry.id, product="amorphous")
            times["next batch", target] = _click(browser, url, recipes)
    print(pd.DataFrame(times).T.sort_index().round(2).to_string())


if __name__ == "__main__":
    with one_line_errors():
        typer.run(main)
