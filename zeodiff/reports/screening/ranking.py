"""A ranking as files, and as a few lines for the terminal."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from zeodiff.parallel.journal import journal_for
from zeodiff.reports.screening.viewer import write_viewer_file
from zeodiff.screening.candidates import shortlist
from zeodiff.screening.ranker import SHIPPED_RANKER, load_ranker
from zeodiff.screening.ranking import KEEP_STRUCTURES, rank_structures
from zeodiff.storage.atomic import check_output
from zeodiff.storage.cache import file_sha256
from zeodiff.tables import check_table_output, write_table

_SHOWN = {
    "id": "id",
    "score": "score",
    "hull_distance_kj_mol_si": "hull, kJ/mol",
    "volume_a3_si": "Å³/Si",
    "house": "house",
    "si_fraction": "Si/T",
}
_SHOWN_ROWS = 10


def viewer_path(table_path: Path) -> Path:
    return table_path.with_suffix(".chemiscope.json.gz")


def write_ranking(
    inputs: Sequence[Path],
    out: Path,
    *,
    model: Path | None = None,
    viewer_structures: int = KEEP_STRUCTURES,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Rank the inputs into a table and a chemiscope file, resuming an interrupted run."""
    check_table_output(out, [*inputs, model])
    check_output(viewer_path(out), [*inputs, model])
    ranker = load_ranker(model)
    settings = {"rank": 1, "ranker": file_sha256(model or SHIPPED_RANKER), "n": viewer_structures}
    with journal_for(out, settings) as journal:
        ranking = rank_structures(
            inputs,
            ranker,
            keep_structures=viewer_structures,
            workers=workers,
            scheduler=scheduler,
            journal=journal,
            progress=progress,
        )
        write_table(ranking.table, out)
        if ranking.structures:
            write_viewer_file(ranking, viewer_path(out))
    return ranking.table


def summary(table: pd.DataFrame) -> str:
    ranked = table.dropna(subset="score")
    parts = [
        f"Ranked {len(ranked):,} of {len(table):,} structures. {(ranked['score'] > 0).sum():,} "
        f"look like known zeolites (score > 0), and {ranked['same_as'].count():,} are known ones.",
        f"Highest scores:\n{_rows(ranked.head(_SHOWN_ROWS))}",
    ]
    if len(ranked) > _SHOWN_ROWS and len(best := shortlist(ranked, per_range=1)):
        parts.append(f"New, and nearest the hull in each range of volume:\n{_rows(best)}")
    if len(failed := table[table["score"].isna()]):
        lines = [f"  {row.id} {row.status}" for row in failed.head(3).itertuples()]
        parts.append("\n".join([f"{len(failed):,} failed; see the status column:", *lines]))
    return "\n\n".join(parts)


def _rows(table: pd.DataFrame) -> str:
    shown = table[list(_SHOWN)].rename(columns=_SHOWN)
    nearest = table.filter(regex=r"^nearest_\d$").fillna("").agg(" ".join, axis=1)
    shown["resembles"] = nearest.where(
        table["same_as"].isna(), table["same_as"].map("is {}".format)
    )
    return shown.to_string(index=False, float_format="{:.2f}".format)
