"""Real kills, real failing writes and real rivals, each in a process of its own."""

import os
import signal
import traceback
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from zeodiff import read_syntheses, suggest
from zeodiff.campaigns import Conflict, jobs

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

OWN = {"gel": "1 SiO2 : 0.2 TPAOH : 30 H2O", "temperature_C": 160, "time_h": 48}
TABLE = b"gel,temperature_C,time_h,product\n" + b"1 SiO2 : 0.3 TPAOH : 30 H2O,150,24,MFI\n" * 2


def start(work):
    if pid := os.fork():
        return pid
    try:
        os._exit(work() or 0)
    except BaseException:
        traceback.print_exc()
        os._exit(99)


def ending(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def killed_at(step, work):
    """SIGKILL just before the step-th flush. There is one before and one after each renaming."""

    def doomed():
        steps, flush = count(), os.fsync
        os.fsync = lambda f: (
            os.kill(os.getpid(), signal.SIGKILL) if next(steps) == step else flush(f)
        )
        work()

    code = ending(start(doomed))
    assert code in (0, -signal.SIGKILL)
    return code != 0


@pytest.fixture(scope="module")
def plan():
    return suggest("SSZ-13", "TMAda", n=2)


def edit_in_a_spreadsheet(campaign):
    with campaign.results_path.open("a") as table:
        table.write(",MFI,1 SiO2 : 0.4 TPAOH : 30 H2O,,,,150,24,,,,,,,,,\n")


@pytest.mark.parametrize(
    ("work", "new_entries"),
    [
        (lambda campaign: campaign.add_gel(token="a", **OWN), 1),
        (lambda campaign: campaign.propose("a"), 2),
        (lambda campaign: campaign.import_table("lab.csv", TABLE), 2),
        (lambda campaign: campaign.entries(), 1),
    ],
    ids=["add", "propose", "import", "spreadsheet"],
)
def test_a_kill_at_any_step_loses_nothing_and_a_retry_doubles_nothing(
    lab, plan, work, new_entries, monkeypatch, request
):
    monkeypatch.setattr(jobs, "recipes_for", lambda *_: plan)
    for step in count():
        campaign = lab.create("CHA")
        before = campaign.add_gel(**OWN, product="amorphous")
        if "spreadsheet" in request.node.name:
            edit_in_a_spreadsheet(campaign)
        was_killed = killed_at(step, lambda: work(campaign))  # noqa: B023
        assert len(campaign.entries()) in (1, 1 + new_entries)
        work(campaign)
        first, *others = campaign.entries()
        assert first == before and len(others) == new_entries and not campaign.notices()
        assert len(campaign.batches()) == ("propose" in request.node.name)
        table = read_syntheses(campaign.results_path, needs_product=False).table
        assert len(table) == 1 + new_entries and not list(campaign.folder.glob(".*partial*"))
        if not was_killed:
            break
    assert step >= 4


def test_a_kill_leaves_a_whole_campaign_or_none(lab):
    for step in count():
        was_killed = killed_at(step, lambda: lab.create("MFI", token=str(step)))  # noqa: B023
        assert lab.create("MFI", token=str(step)).entries() == []
        assert len(lab.campaigns()) == step + 2 and not lab.unreadable()
        if not was_killed:
            break


@pytest.mark.parametrize(
    "work",
    [
        lambda campaign: campaign.record("B1-2", product="CHA"),
        lambda campaign: campaign.import_table("lab.csv", TABLE),
        lambda campaign: campaign.change_settings(campaign.settings.replace(n=9)),
        lambda campaign: campaign.shelf.add(name="sand", formula="SiO2", wt_percent=100),
    ],
)
def test_a_write_that_fails_halfway_is_reported_and_changes_nothing(campaign, work):
    def with_a_full_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))
        with pytest.raises(OSError, match="too large"):
            work(campaign)
        assert len(campaign.entries()) == 3

    before = {path: path.read_bytes() for path in campaign.files()}
    assert ending(start(with_a_full_disk)) == 0
    assert before == {path: path.read_bytes() for path in before}
    work(campaign)
    assert before != {path: path.read_bytes() for path in before}


def test_an_edited_table_is_read_and_kept_while_the_disk_is_full(campaign):
    def with_a_full_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (800, 800))
        return len(campaign.entries())

    edit_in_a_spreadsheet(campaign)
    assert ending(start(with_a_full_disk)) == 4
    assert len(campaign.entries()) == 4


def test_processes_and_threads_that_write_at_once_lose_nothing(campaign):
    def add(name):
        for n in range(5):
            campaign.add_gel(token="clicked by all", **OWN, sample="shared")
            campaign.add_gel(**OWN, sample=f"{name}{n}")

    processes = [start(lambda name=name: add(name)) for name in "ab"]
    with ThreadPoolExecutor() as threads:
        list(threads.map(add, "cd"))
    assert list(map(ending, processes)) == [0, 0]
    wanted = ["shared", *(f"{name}{n}" for name in "abcd" for n in range(5))]
    assert sorted(entry.sample for entry in campaign.entries()[3:]) == sorted(wanted)
    assert {change.source for change in campaign.history()} == {"proposed", "typed"}


def test_of_two_processes_that_record_different_products_one_is_told(campaign):
    seen = campaign.entry("B1-2").revision

    def record(product):
        try:
            campaign.record("B1-2", seen=seen, product=product)
        except Conflict:
            return 1

    products = ["CHA", "MOR"]
    codes = list(map(ending, [start(lambda p=p: record(p)) for p in products]))
    assert sorted(codes) == [0, 1] and campaign.entry("B1-2").product == products[codes.index(0)]


def test_a_batch_that_another_tab_proposed_meanwhile_is_not_proposed_again(
    campaign, plan, monkeypatch
):
    def overtaken(*_):
        monkeypatch.setattr(jobs, "recipes_for", lambda *_: plan)
        campaign.propose("other tab")
        return plan

    monkeypatch.setattr(jobs, "recipes_for", overtaken)
    with pytest.raises(Conflict, match="batch 2 was proposed meanwhile"):
        campaign.propose("this tab")
    assert len(campaign.batches()) == 2
