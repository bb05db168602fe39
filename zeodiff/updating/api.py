"""An update from start to end: fetch, fit, check, and switch all the models or none.

Its files go into a folder that is named after its inputs, each one whole. So an update that was
killed goes on from the first file that is missing, and nothing reads them before the switch.
"""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
from filelock import FileLock, Timeout

from zeodiff import __version__
from zeodiff.data.syntheses import read_routes
from zeodiff.errors import InputError
from zeodiff.products.corpus import training_tables
from zeodiff.progress import report
from zeodiff.storage.cache import file_sha256
from zeodiff.storage.datasets import HYPOTHETICALS, ZEOSYN, data_path
from zeodiff.storage.model_file import (
    GENERATOR,
    PAPERS_SEEN,
    PRACTICE,
    RANKER,
    SHIPPED_DIR,
    UpdateInUse,
    default_name,
    default_path,
    keeping_models,
    models_dir,
    read_model_file,
    switch_to,
    updates_in_use,
)

# Half of the unseen papers are held out for the check, within these bounds.
FEWEST_PAPERS, _MOST_PAPERS = 30, 300
Say = Callable[[str], None]


@dataclass(frozen=True, repr=False, eq=False)
class Update:
    """What `update` did.

    Attributes
    ----------
    switched : bool
        Whether other models are now the defaults.
    models : str
        The name of those in use, as pages and tables give it.
    summary : str
    scores : pandas.DataFrame
        A row for each score of the check, if there was one: `old`, `new`, the standard `error` of
        their difference, and the number of `cases`. Lower is better.
    """

    switched: bool
    models: str
    summary: str
    scores: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __repr__(self) -> str:
        return _scores_text(self.scores) + self.summary


def update(
    *,
    frameworks: bool = False,
    revert: bool = False,
    force: bool = False,
    workers: int | None = None,
    progress: bool = False,
) -> Update:
    """Fit the models again on the whole of the published data, and make them the defaults.

    It downloads the data, unless ZEODIFF_DATA is set, and keeps the models in ZEODIFF_MODELS. A
    damaged table, or a new model that scores worse, is an `InputError` and changes nothing.

    Parameters
    ----------
    frameworks
        Update the ranker of frameworks, in place of the models of recipes, products and OSDAs.
    revert
        Go back to the models from before the last update.
    force
        Switch without comparing the new models with the old. A damaged table is still refused.
    workers
        Processes to dock and relax with. The default is one for each core.
    progress
        Whether to print each stage.

    Examples
    --------
    >>> update(revert=True)
    There is no update to revert: the shipped models are in use.
    """
    if revert and (frameworks or force):
        raise InputError("reverting takes no options: it undoes the last update of either kind")
    if workers is not None and workers < 1:
        raise InputError(f"the number of workers must be at least 1, not {workers}", "workers")

    def say(stage: str) -> None:
        report(stage)
        if progress:
            print(f"{stage} ...", file=sys.stderr, flush=True)

    with _alone(), keeping_models():
        return _revert() if revert else (_ranker if frameworks else _recipes)(force, workers, say)


@contextmanager
def _alone() -> Iterator[None]:
    models_dir().mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(models_dir() / ".lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"another update is at work in {models_dir()}") from None
    with lock:
        yield


def _revert() -> Update:
    if not updates_in_use():
        summary = "There is no update to revert: the shipped models are in use."
        return Update(False, default_name(), summary)
    *earlier, last = updates_in_use()
    switch_to(earlier)
    with keeping_models():
        name = default_name(last.files[0])
    return Update(True, name, f"Went back from the models {last.name} to those {name}.")


def _folder_for(sources: list[str]) -> Path:
    return models_dir() / f"update-{joblib.hash([__version__, *sources])[:8]}"


def _up_to_date(file: str) -> Update:
    name = default_name(file)
    return Update(False, name, f"Nothing to update: the models {name} have learnt these data.")


def _recipes(force: bool, workers: int | None, say: Say) -> Update:
    say("Getting the published syntheses")
    paths = training_tables()
    sources = list(map(file_sha256, paths))
    folder, old = _folder_for(sources), default_path(PAPERS_SEEN).parent
    is_shipped_on_these = old == SHIPPED_DIR and _sources_of(old) == sources
    if old == folder or (is_shipped_on_these and not force):
        return _up_to_date(GENERATOR)

    from zeodiff.updating.papers import FITS, PaperTables, losses, paper_hash  # slow to import
    from zeodiff.updating.soundness import check_tables

    def fit_into(place: Path, learnt: PaperTables, files: list[str], how: str) -> None:
        for number, file in enumerate(files, 1):
            what = f"{FITS[file][0]} {how} ({number} of {len(files)})"
            if (place / file).exists():
                say(f"Reusing {what}")
            else:
                say(f"Fitting {what}")
                FITS[file][1](learnt, place / file)

    def unseen_by(models: Path) -> list[str]:
        seen = set(_record_in(models)["papers"])
        papers = sorted(set(tables.route_papers) - {""}, key=paper_hash)
        return [paper for paper in papers if paper_hash(paper) not in seen]

    say("Reading the tables")
    tables = PaperTables.read(paths, workers)
    say("Checking that they are sound")
    check_tables(tables)
    scores, trial = pd.DataFrame(), ""
    if not force:
        # An earlier update has learnt every paper, but the fit that it was checked by has not.
        if len(unseen := unseen_by(old)) < FEWEST_PAPERS and _record_in(old).get("trial"):
            unseen = unseen_by(old := old / _record_in(old)["trial"])
        if len(unseen) < FEWEST_PAPERS:
            raise InputError(
                f"{paths[0].name} has {len(unseen)} papers that the models in use have not seen, "
                f"and comparing new ones with them needs {FEWEST_PAPERS}. Nothing was changed",
                "force",
            )
        held = unseen[: min(max(len(unseen) // 2, FEWEST_PAPERS), _MOST_PAPERS)]
        trial, rest = f"trial-{joblib.hash(held)[:8]}", tables.without(held)
        fit_into(folder / trial, rest, [f for f in FITS if f != PRACTICE], "for the check")
        rest.write_record(folder / trial / PAPERS_SEEN)
        say(f"Scoring the old models and the new on {len(held)} papers that neither has seen")
        scores = _compared(*(losses(place, tables, held) for place in (old, folder / trial)))
        _refuse_if_worse(scores)
    fit_into(folder, tables, list(FITS), f"on all {tables.route_papers.nunique():,} papers")
    tables.write_record(folder / PAPERS_SEEN, trial=trial)
    return _switch(folder, [*FITS, PAPERS_SEEN], scores, say)


def _record_in(folder: Path) -> dict[str, Any]:
    return dict(json.loads((folder / PAPERS_SEEN).read_bytes()))


def _sources_of(folder: Path) -> list[str]:
    return [source["sha256"] for source in _record_in(folder)["sources"]]


def _ranker(force: bool, workers: int | None, say: Say) -> Update:
    say("Getting the hypothetical frameworks")
    hypothetical, sheet = map(data_path, (HYPOTHETICALS, ZEOSYN))
    folder = _folder_for([file_sha256(hypothetical), file_sha256(sheet)])
    if default_path(RANKER).parent == folder:
        return _up_to_date(RANKER)

    from zeodiff.data.framework_classes import classes_from_gels
    from zeodiff.screening.fitting.refit import refit_ranker
    from zeodiff.screening.ranker import load_ranker
    from zeodiff.updating.soundness import check_routes

    say("Checking the published syntheses, which give each house's share of silicon")
    check_routes(routes := read_routes(sheet).table, sheet.name)
    say("Relaxing and describing the frameworks, and fitting the ranker")
    si_fractions = classes_from_gels(routes)["si_fraction"]
    old, scores = None if force else load_ranker(), pd.DataFrame()
    refit = refit_ranker(hypothetical, si_fractions, old, workers=workers, progress=True)
    if not force:
        known, unmade = (refit.scores[refit.scores["is_known"] == kind] for kind in (True, False))
        # For each known framework, the share of hypothetical ones that outscore it.
        outscored = ((unmade[s].values >= known[[s]].values).mean(1) for s in ("old", "new"))
        scores = _compared(*(pd.DataFrame({"Frameworks: 1 - AUC": loss}) for loss in outscored))
        _refuse_if_worse(scores)
    refit.ranker.save(folder / RANKER)
    return _switch(folder, [RANKER], scores, say)


def _compared(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """From two tables of cases × losses."""
    change = new - old
    return pd.DataFrame(
        {"old": old.mean(), "new": new.mean(), "error": change.sem(), "cases": change.count()}
    )


def _refuse_if_worse(scores: pd.DataFrame) -> None:
    if (scores["new"] - scores["old"] > scores["error"]).any():  # less is the noise of a fit
        raise InputError(f"a new model is worse.\n{_scores_text(scores)}Nothing was changed.")


def _scores_text(scores: pd.DataFrame) -> str:
    lines = [
        f"  {name}: old {old:.3f}, new {new:.3f} (a change of {new - old:+z.3f} ± {error:.3f}, "
        f"over {cases:.0f} cases).\n"
        for name, old, new, error, cases in scores.itertuples()
    ]
    return "On what neither saw, where lower is better:\n" * bool(lines) + "".join(lines)


def _switch(folder: Path, files: list[str], scores: pd.DataFrame, say: Say) -> Update:
    say("Switching")
    for file in files:  # an earlier attempt's may have been damaged since
        if file.endswith(".safetensors"):
            read_model_file(folder / file, None)
    name = f"updated {date.today()} ({folder.name.removeprefix('update-')})"
    switch_to([*updates_in_use(), UpdateInUse(name, folder.name, files)])
    return Update(True, name, f"The models {name} are now the defaults, in {folder}.", scores)
