"""What a program round the API needs: progress, a way to cancel, and the parameter at fault."""

import pickle

import pytest

from zeodiff import Bench, InputError, Wishes, predict, suggest
from zeodiff.parallel.runner import run_jobs
from zeodiff.progress import watching

GEL = "1 SiO2 : 0.2 TPAOH : 30 H2O"


def test_a_watcher_hears_of_every_job_and_only_within_its_block():
    heard = []
    with watching(lambda stage, done, total: heard.append((done, total))):
        list(run_jobs(abs, [1, 2], workers=1))
    list(run_jobs(abs, [1], workers=1))
    assert heard == [(0, 2), (1, 2), (2, 2)]


def test_a_watcher_that_raises_ends_the_job():
    def cancel(stage, done, total):
        if done:
            raise TimeoutError

    ran = []
    with watching(cancel), pytest.raises(TimeoutError):
        list(run_jobs(ran.append, range(50), workers=1))
    assert len(ran) == 1


@pytest.mark.parametrize(
    ("call", "parameter"),
    [
        (lambda: Wishes(require=["Xx"]).constraints(), "require"),
        (lambda: Wishes(without=["HF"]).constraints(), "without"),
        (lambda: Wishes(maximum={"time": "soon"}).constraints(), "maximum.time"),
        (lambda: Wishes(fixed={"temperature": 433}).constraints(), "fixed.temperature"),
        (lambda: Wishes(minimum={"Si/Al": 9}, maximum={"Si/Al": 3}).constraints(), "maximum.Si/Al"),
        (lambda: Wishes(require=["solvent"]).constraints(), "solvent"),
        (lambda: Wishes(osda2="no such thing"), "osda2"),
        (lambda: Bench(use=["unobtainium"]), "use"),
        (lambda: Bench(liner_ml=-1), "liner_ml"),
        (lambda: suggest("CHA", "no such thing"), "osda"),
        (lambda: suggest("CHA", "TMAda", n=0), "n"),
        (lambda: predict(GEL, "hot", 24), "temperature"),
        (lambda: predict(GEL, 160, 0), "time"),
        (lambda: predict("1 SiO2 : x H2O", 160, 24), "gels"),
        (lambda: predict(GEL, 160, 24, osda2="no such thing"), "osda2"),
    ],
)
def test_a_refusal_says_which_parameter_is_at_fault(call, parameter):
    with pytest.raises(InputError) as refusal:
        call()
    assert pickle.loads(pickle.dumps(refusal.value)).parameter == parameter
    assert "--" not in str(refusal.value)
