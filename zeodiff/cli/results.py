"""Where a command takes a table of results, it takes a campaign's folder too."""

from pathlib import Path


def results_file(path: Path) -> Path:
    if not path.is_dir():
        return path
    from zeodiff.campaigns import Campaign

    return Campaign(path).results_path
