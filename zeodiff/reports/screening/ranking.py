"""A ranking as files: a table, and a chemiscope file of the same run beside it."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from zeodiff.parallel.journal import Journal, journal_for
from zeodiff.reports.screening.viewer import landmarks_of, write_viewer_file
from zeodiff.screening.batch import Structures, check_results, entries_of, survey
from zeodiff.screening.ranker import Ranker, load_ranker
from zeodiff.screening.ranking import (
    KEEP_STRUCTURES,
    RESULTS_VERSION,
    BestStructures,
    Ranking,
    Row,
    assemble,
    rank_structures,
    ranked_rows,
)
from zeodiff.screening.selection import Filters, check_any_passed, select
from zeodiff.screening.shards import (
    Shard,
    describe_run,
    read_shards,
    shard_files,
    write_shard_file,
)
from zeodiff.screening.stored import check_ranking_output, write_ranking_table
from zeodiff.tables.outputs import check_output


def viewer_path(table_path: str | Path) -> Path:
    return Path(table_path).with_suffix(".chemiscope.json.gz")


def write_ranking(
    inputs: Structures,
    out: str | Path,
    *,
    model: str | Path | Ranker | None = None,
    filters: Filters | None = None,
    own_hull: bool = False,
    id_key: str | None = None,
    viewer_structures: int = KEEP_STRUCTURES,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """`rank` into a table and a chemiscope file, resuming an interrupted run.

    If every structure fails, or none passes the filters, that is an InputError, and neither file is
    touched. The work is then kept for a run with other filters.
    """
    check_ranking_output(out, [] if isinstance(model, Ranker) else [model])
    total, sources = survey(inputs, id_key)
    for path in out, viewer_path(out):
        check_output(path, sources)
    ranker = model if isinstance(model, Ranker) else load_ranker(model)
    with journal_for(out, _settings(ranker, viewer_structures)) as journal:
        ranking = rank_structures(
            inputs,
            ranker,
            filters=filters,
            own_hull=own_hull,
            id_key=id_key,
            keep_structures=viewer_structures,
            workers=workers,
            scheduler=scheduler,
            journal=journal,
            progress=progress,
            total=total,
        )
        advice = ". The work is kept: the same run with other filters goes on from here"
        _write(ranking, landmarks_of(ranker), out, advice)
    return ranking.table


def write_shard(
    inputs: Structures,
    out: str | Path,
    shard: str | tuple[int, int],
    *,
    model: str | Path | Ranker | None = None,
    id_key: str | None = None,
    viewer_structures: int = KEEP_STRUCTURES,
    **options: Any,
) -> Path:
    """Rank one part of the inputs, such as "3/16", into a file beside `out`, and give its path.

    `options` are `workers`, `scheduler` and `progress`. `merge_shards` joins the parts.
    """
    part = Shard.parse(shard)
    check_ranking_output(out)
    check_output(path := part.path(out))
    ranker = model if isinstance(model, Ranker) else load_ranker(model)
    run = describe_run(inputs, ranker, id_key)
    run |= {"kept": viewer_structures, "landmarks": landmarks_of(ranker)}
    positions, best = part.positions(run["total"]), BestStructures(viewer_structures)
    entries = islice(entries_of(inputs, id_key), positions.start, None, positions.step)

    def rows(journal: Journal | None) -> Iterator[Row]:
        for row in ranked_rows(
            entries, ranker, best, journal=journal, total=len(positions), **options
        ):
            row["position"] = positions[row["position"]]
            best.note(dict(row))
            yield row

    with journal_for(path, _settings(ranker, viewer_structures)) as journal:
        write_shard_file(path, part, run, rows(journal))
    return path


def merge_shards(
    shards: str | Path | Iterable[str | Path],
    out: str | Path,
    *,
    filters: Filters | None = None,
    own_hull: bool = False,
    workers: int | None = None,
) -> pd.DataFrame:
    """Write the table and the map that one run would have, from all of its shards or their folder.

    A shard that is missing, repeated or of another run is an InputError.
    """
    files = shard_files([shards] if isinstance(shards, str | Path) else shards)
    check_ranking_output(out, files)
    check_output(viewer_path(out), files)
    run, rows = read_shards(files)
    best = BestStructures(run["kept"], filters)
    ranking = assemble(
        rows, best, run["nets"], run["models"], filters, own_hull, run["kept"], workers
    )
    _write(ranking, run["landmarks"], out)
    return ranking.table


def write_selection(
    ranking: str | Path, out: str | Path, filters: Filters | None = None, *, own_hull: bool = False
) -> pd.DataFrame:
    """`select` from a stored ranking into another, which has no map."""
    check_ranking_output(out, [ranking])
    table = select(ranking, filters, own_hull=own_hull)
    check_any_passed(table, out)
    write_ranking_table(table, out)
    if viewer_path(out).resolve() != viewer_path(ranking).resolve():
        viewer_path(out).unlink(missing_ok=True)  # it shows the table that has just been replaced
    return table


def _settings(ranker: Ranker, viewer_structures: int) -> dict[str, Any]:
    return {"rank": RESULTS_VERSION, "ranker": ranker.checksum(), "kept": viewer_structures}


def _write(ranking: Ranking, landmarks: list[Row], out: str | Path, advice: str = "") -> None:
    check_any_passed(ranking.table, out, advice)
    check_results(ranking.table, "ranked")
    write_ranking_table(ranking.table, out)
    viewer_path(out).unlink(missing_ok=True)  # it shows the table that has just been replaced
    if ranking.structures:
        write_viewer_file(ranking, landmarks, viewer_path(out))
