"""A ranking as files: a table, and a chemiscope file of the same run beside it."""

from pathlib import Path

import joblib
import pandas as pd

from zeodiff.parallel.journal import journal_for
from zeodiff.reports.screening.viewer import write_viewer_file
from zeodiff.screening.batch import Structures, check_results, survey
from zeodiff.screening.ranker import Ranker, load_ranker
from zeodiff.screening.ranking import KEEP_STRUCTURES, RESULTS_VERSION, rank_structures
from zeodiff.storage.outputs import check_output
from zeodiff.tables import check_table_output, write_table


def viewer_path(table_path: str | Path) -> Path:
    return Path(table_path).with_suffix(".chemiscope.json.gz")


def write_ranking(
    inputs: Structures,
    out: str | Path,
    *,
    model: str | Path | Ranker | None = None,
    viewer_structures: int = KEEP_STRUCTURES,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Rank the inputs into a table and a chemiscope file, resuming an interrupted run.

    If every structure fails, that is an InputError, and neither file is touched.
    """
    check_table_output(out, [] if isinstance(model, Ranker) else [model])
    total, sources = survey(inputs)
    for path in out, viewer_path(out):
        check_output(path, sources)
    ranker = model if isinstance(model, Ranker) else load_ranker(model)
    settings = {"rank": RESULTS_VERSION, "ranker": joblib.hash(ranker), "kept": viewer_structures}
    with journal_for(out, settings) as journal:
        ranking = rank_structures(
            inputs,
            ranker,
            keep_structures=viewer_structures,
            workers=workers,
            scheduler=scheduler,
            journal=journal,
            progress=progress,
            total=total,
        )
        check_results(ranking.table, "ranked")
        write_table(ranking.table, out)
        viewer_path(out).unlink(missing_ok=True)  # it shows the table that has just been replaced
        if ranking.structures:
            write_viewer_file(ranking, viewer_path(out))
    return ranking.table
