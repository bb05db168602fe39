import os
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial

import ase.io
import psutil
import pytest
from ase import Atoms

from zeodiff.chemistry.structure.files import iter_structures
from zeodiff.errors import InputError
from zeodiff.parallel.journal import journal_for
from zeodiff.screening.batch import CRASH_REASON, run_batch


def write_chains(path, sizes):
    frames = [Atoms(f"Si{n}", cell=[9, 9, 9], pbc=True, info={"id": f"n{n}"}) for n in sizes]
    ase.io.write(path, frames)
    return [path]


def logged_size(log, atoms):
    log.append(len(atoms))
    if len(atoms) == 2:
        raise InputError("two is\nrefused")
    return 12 // (len(atoms) - 3)


def summary(outcomes):
    return [(o.id, o.result, o.error) for o in sorted(outcomes, key=lambda o: o.position)]


def test_a_failure_gets_its_reason_and_the_rest_go_on(tmp_path):
    paths = write_chains(tmp_path / "in.extxyz", [2, 3, 4])
    outcomes = run_batch(iter_structures(paths), partial(logged_size, []), finish=str, workers=1)
    refused, faulty, fine = summary(outcomes)
    assert refused == ("n2", None, "two is refused")
    assert faulty[2].startswith("ZeroDivisionError")
    assert fine == ("n4", "12", None)


def test_a_dying_worker_costs_only_its_own_structure(tmp_path):
    def task(atoms):
        return os._exit(1) if len(atoms) == 2 else len(atoms)

    paths = write_chains(tmp_path / "in.extxyz", range(1, 12))
    found = summary(run_batch(iter_structures(paths), task, workers=2))
    assert found.pop(1) == ("n2", None, CRASH_REASON)
    assert found == [(f"n{n}", n, None) for n in range(1, 12) if n != 2]


def test_input_is_read_no_further_ahead_than_the_window(tmp_path):
    entries = iter_structures(write_chains(tmp_path / "in.extxyz", range(1, 40)))
    outcomes = run_batch(entries, len, workers=2)
    next(outcomes)
    assert len(list(entries)) >= 30
    outcomes.close()


def interrupted_run(paths, out, fingerprint, log):
    with pytest.raises(KeyboardInterrupt), journal_for(out, fingerprint) as journal:
        task = partial(logged_size, log)
        for outcome in run_batch(iter_structures(paths), task, journal=journal, workers=1):
            if outcome.position == 1:
                raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("fingerprint", "sizes", "redone"),
    [("a", [2, 4, 5], [5]), ("b", [2, 4, 5], [2, 4, 5]), ("a", [2, 6, 5], [6, 5])],
    ids=["same", "other code", "edited input"],
)
def test_resuming_redoes_only_what_is_unfinished_or_changed(tmp_path, fingerprint, sizes, redone):
    out, log = tmp_path / "out.csv", []
    interrupted_run(write_chains(tmp_path / "in.extxyz", [2, 4, 5]), out, "a", [])
    entries = iter_structures(write_chains(tmp_path / "in.extxyz", sizes))
    with journal_for(out, fingerprint) as journal:
        found = summary(run_batch(entries, partial(logged_size, log), journal=journal, workers=1))
    assert log == redone
    assert found[0] == ("n2", None, "two is refused")
    assert found[1][1] == 12 // (sizes[1] - 3)
    assert not list(tmp_path.glob("out.csv*"))


def test_two_runs_cannot_share_an_output(tmp_path):
    with (
        journal_for(tmp_path / "out.csv", "a"),
        pytest.raises(InputError, match="Another run"),
        journal_for(tmp_path / "out.csv", "a"),
    ):
        pass


def test_workers_end_with_a_killed_command():
    script = (
        "import os, time; from zeodiff.parallel.workers import start_workers;"
        "pool = start_workers(2, None); print(pool.submit(os.getpid).result(), flush=True);"
        "[pool.submit(time.sleep, 600) for _ in range(2)]; time.sleep(600)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as command:
        worker = psutil.Process(int(command.stdout.readline()))
        command.kill()
    with suppress(psutil.NoSuchProcess):
        deadline = time.monotonic() + 60
        while worker.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)
