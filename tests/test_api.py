"""`import zeodiff` offers every job, quickly, and each one's example is true."""

import doctest
import inspect
import subprocess
import sys

import pytest

import zeodiff


def test_importing_the_package_loads_nothing_heavy():
    script = "import sys, zeodiff; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"torch", "pandas", "numpy", "rdkit", "ase"} & set(loaded)


@pytest.mark.parametrize("name", [name for name in zeodiff.__all__ if name != "InputError"])
def test_a_public_name_has_an_example_that_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    public = getattr(zeodiff, name)
    module = inspect.getmodule(public)
    example = doctest.DocTestParser().get_doctest(public.__doc__, dict(vars(module)), name, None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert outcome.attempted and not outcome.failed
    if inspect.isfunction(public):
        described = public.__doc__.partition("Parameters")[2].partition("Examples")[0]
        assert [p for p in inspect.signature(public).parameters if p not in described] == []
