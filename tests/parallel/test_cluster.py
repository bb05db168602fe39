"""Dask clusters on the loopback address, with parts that lack zeodiff or have another."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import zeodiff
from zeodiff.errors import InputError
from zeodiff.parallel.runner import in_input_order, run_jobs

PACKAGE = Path(zeodiff.__file__).parent


@contextmanager
def dask(part, python_path, *options):
    command = [sys.executable, "-m", f"distributed.cli.dask_{part}", *map(str, options)]
    process = subprocess.Popen(
        [*command, "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
        cwd=python_path,
        env=os.environ | {"PYTHONPATH": str(python_path)},
        stderr=subprocess.DEVNULL,
    )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def worker(address, python_path):
    return dask("worker", python_path, address, "--no-nanny", "--nthreads", 1)


@pytest.fixture
def no_zeodiff(tmp_path):
    """A folder which, first on the path, hides the installed package."""
    (tmp_path / "zeodiff.py").write_text("raise ModuleNotFoundError('No module named zeodiff')")
    return tmp_path


@pytest.fixture
def scheduler(no_zeodiff):
    file = no_zeodiff / "scheduler.json"
    with dask("scheduler", no_zeodiff, "--port", 0, "--scheduler-file", file) as process:
        while not (file.exists() and file.read_text().endswith("}")):
            assert process.poll() is None
            time.sleep(0.05)
        yield json.loads(file.read_text())["address"], process


def test_a_scheduler_needs_no_zeodiff_and_its_end_is_reported(scheduler):
    address, process = scheduler
    with worker(address, PACKAGE.parent):
        outcomes = in_input_order(run_jobs(abs, [-1, "a", 3], scheduler=address))
        assert [outcome.result for outcome in outcomes] == [1, None, 3]
        outcomes = run_jobs(time.sleep, [0.05] * 600, scheduler=address)
        next(outcomes)
        process.kill()
        with pytest.raises(InputError, match="stopped answering"):
            list(outcomes)


def test_a_worker_with_no_zeodiff_or_an_edited_one_is_refused(scheduler, no_zeodiff, caplog):
    address, _ = scheduler
    edited = no_zeodiff / "edited"
    shutil.copytree(PACKAGE, edited / "zeodiff", ignore=shutil.ignore_patterns("__pycache__"))
    with (edited / "zeodiff/screening/slc/parameters.py").open("a") as file:
        file.write("KJ_MOL_PER_EV = 100\n")
    for path, cause in (no_zeodiff, "a missing or older zeodiff"), (edited, r"has zeodiff \S+ \("):
        with worker(address, path):
            for _ in "when it joins a run", "when a run finds it there":
                with pytest.raises(InputError, match=f"{cause}.*, but this run has"):
                    next(run_jobs(abs, [1], scheduler=address))
    assert "no workers yet" in caplog.text
