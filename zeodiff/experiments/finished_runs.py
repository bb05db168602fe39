"""Read finished runs back, and score anyone's recipes beside them."""

import glob
import logging
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from zeodiff.data.routes import SYSTEM, read_routes
from zeodiff.data.splits import system_names
from zeodiff.errors import InputError
from zeodiff.evaluation.recipe_files import read_recipes
from zeodiff.evaluation.results import Result
from zeodiff.evaluation.scores import score_systems
from zeodiff.experiments.method import method_settings
from zeodiff.experiments.run import Run
from zeodiff.experiments.run_folder import CONFIG_FILE, RECORD_FILE, is_finished

log = logging.getLogger(__name__)


def find_runs(patterns: Iterable[str | Path]) -> list[Path]:
    """Finished runs, oldest first. A pattern matches runs' folders, or folders of runs."""
    found: set[Path] = set()
    for pattern in map(str, patterns):
        names = [pattern] if Path(pattern).is_dir() else glob.glob(pattern)  # noqa: PTH207
        folders = [f for name in names for f in (Path(name), *Path(name).glob("*/"))]
        if not (finished := set(filter(is_finished, folders))):
            raise InputError(f"there is no finished run in {pattern}")
        found |= finished
        for folder in folders:
            if folder not in finished and (folder / CONFIG_FILE).exists():
                log.warning("Leaving out %s, which has not finished", folder)
    return sorted(found, key=lambda folder: ((folder / RECORD_FILE).stat().st_mtime, folder))


def read_results(folders: Iterable[Path]) -> list[Result]:
    """The runs among these that were trained in earnest and scored."""
    results = []
    for folder in folders:
        try:
            run = Run(folder)
            if run.config["trainer"].get("fast_dev_run"):
                log.warning("Leaving out %s, which is a fast_dev_run", folder)
            elif run.scores:
                results.append(_result(folder, run))
        except (KeyError, TypeError, ValueError, FileNotFoundError) as error:
            raise InputError(f"cannot read the run in {folder}: {error}") from error
    if not results:
        raise InputError("none of these runs has scores; each had data.split=none or fast_dev_run")
    return results


def _result(folder: Path, run: Run) -> Result:
    record = run.record
    settings = record["settings"] | method_settings(run.config)  # 0.2.0's record has fewer
    encoder, source = record["encoder"], record["source"]
    return Result(
        name=record["model"] + ("" if encoder == "invariant" else f" + {encoder}"),
        path=folder,
        split=source["split"],
        # A given test set is the same for every seed.
        split_seed=0 if source["split"] == "given" else source["seed"],
        source=source["data"]["sha256"],
        routes=(record["train_digest"], record["test_digest"]),
        by_system=run.scores_by_system,
        seed=record["seed"],
        settings=pd.json_normalize(settings).to_dict("records")[0],
        costs={f"training_{name}": value for name, value in record["training"].items()}
        | {f"{clock}_per_1000_draws": s for clock, s in record["per_1000_draws"].items()},
        device=record["device"],
    )


def read_split(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A run's training and test routes."""
    train, test = (read_routes(folder / f"split/{side}.csv").table for side in ("train", "test"))
    return train, test


def score_beside(path: str | Path, split: str, results: list[Result]) -> Result:
    """Score a table of recipes as the runs of `split` were: same systems, same number of draws.

    Its systems tell which seed it was made for. `mine-seed0.csv` and `mine-seed1.csv` make one row.
    """
    peers = {result.split_seed: result for result in results if result.split == split}
    if not peers:
        raise InputError(f"there is no run on the {split} split to score {path} beside")
    recipes = read_recipes(path)
    given = set(system_names(recipes))
    missing = {seed: set(system_names(peer.by_system)) - given for seed, peer in peers.items()}
    seed = min(missing, key=lambda seed: len(missing[seed]))
    if missing[seed]:
        framework, osda = min(missing[seed]).split("|")
        raise InputError(
            f"{path} has no recipes for {len(missing[seed])} test systems of {peers[seed].path}, "
            f"such as {framework} with {osda or 'no OSDA'}. They are listed in split/queries.csv"
        )
    if sum(not systems for systems in missing.values()) > 1:
        raise InputError(
            f"{path} covers the test systems of several seeds, and each trains on the others'. "
            "Give one file for each seed"
        )
    peer, by_system = peers[seed], dict(iter(recipes.groupby(SYSTEM)))

    def first_draws(framework: str, osda: str) -> pd.DataFrame:
        own = by_system[framework, osda]
        if len(own) < peer.draws:
            raise InputError(
                f"{path} has {len(own)} recipes for {framework} with {osda or 'no OSDA'}, and "
                f"the runs have {peer.draws} for each system. Fewer would not compare fairly"
            )
        return own.head(peer.draws)

    name = re.sub(r"[-_]?seed\d+$", "", Path(path).stem)
    scores = score_systems(first_draws, *read_split(peer.path))
    return replace(
        peer, name=f"{name} (file)", path=Path(path), by_system=scores,
        seed=seed, settings={}, costs={}, device="",
    )  # fmt: skip
