import pytest

from zeodiff.cli.main import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command in an empty folder; give what it printed, or its error."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        printed = " ".join(capsys.readouterr().out.split())
        return ended.value.code or printed

    return run
