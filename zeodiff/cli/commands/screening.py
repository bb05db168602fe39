"""The commands that describe, relax and rank frameworks."""

import json
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from zeodiff.cli.options import FilterOptions, QuietOption, RunnerOptions, WorkersOption
from zeodiff.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


InputsArgument = Annotated[
    list[Path],
    Argument(help="Structure files, ASE databases, folders of them, or codes."),
]
OutOption = Annotated[Path, Option(help="The table: .csv, .tsv, .json or .xlsx.")]
RankingOption = Annotated[Path, Option(help="The table: .parquet, .csv, .tsv, .json or .xlsx.")]
SeedOption = Annotated[int, Option(help="Has no effect: nothing here is random.")]
IdOption = Annotated[
    str | None, Option("--id", help="The input's key that holds each id, such as pcod_id.")
]
OwnHullOption = Annotated[
    bool, Option("--own-hull", help="Also take the hull over your own set, and shortlist by it.")
]


def describe(
    targets: Annotated[
        list[str],
        Argument(help="Framework codes, materials, structure files, databases or folders."),
    ],
    as_json: Annotated[
        bool, Option("--json", help="Print one JSON object or, for a table, a list of them.")
    ] = False,
    out: Annotated[Path | None, Option(help="A table: .csv, .tsv, .json or .xlsx.")] = None,
    id_key: IdOption = None,
    *,
    keep: FilterOptions,
    runner: RunnerOptions,
) -> None:
    """Give a framework's density, rings and pores, and the known frameworks nearest to it.

    Several structures make a table.
    """
    from zeodiff.chemistry.target import describe, is_one_framework

    wants_table = any(option is not None for option in (out, id_key, *astuple(keep)))
    if len(targets) == 1 and not wants_table and is_one_framework(targets[0]):
        description = describe(targets[0])
        print(json.dumps(description, indent=2) if as_json else description)
        return

    from zeodiff.screening.descriptions import describe_structures

    descriptions = describe_structures(
        targets, out, filters=keep.filters, id_key=id_key, **runner.arguments
    )
    if as_json:
        print(descriptions.table.to_json(orient="records", indent=2))
    elif not runner.quiet:
        print(descriptions)
        print(f"\nWrote {out}" if out else "\n--out FILE writes every row and column.")


def relax(
    inputs: InputsArgument,
    out: OutOption = Path("energies.csv"),
    shells_only: Annotated[
        bool, Option("--shells-only", help="Keep the geometry: relax the oxygen shells only.")
    ] = False,
    constant_volume: Annotated[
        bool, Option("--constant-volume", help="Keep the cell: relax the atoms only.")
    ] = False,
    structures: Annotated[
        Path | None, Option(help="Also write the relaxed cells to this .extxyz file.")
    ] = None,
    *,
    runner: RunnerOptions,
    seed: SeedOption = 0,
) -> None:
    """Relax frameworks as pure silica with the SLC potential, and give their energies.

    After an interruption, the same command goes on where it stopped.
    """
    from zeodiff.screening.slc.table import relax_files

    if shells_only and constant_volume:
        raise InputError("choose one of --shells-only and --constant-volume")
    mode: Any = "shells" if shells_only else "volume" if constant_volume else "pressure"
    table = relax_files(inputs, out, mode=mode, structures=structures, **runner.arguments)
    if not runner.quiet:
        counts = [f"{n} {geometry}" for geometry, n in table["geometry"].value_counts().items()]
        failed = (table["status"] != "ok").sum()
        print(f"Wrote {out}: {', '.join(counts)}, {failed} failed")


def rank(
    inputs: InputsArgument,
    out: RankingOption = Path("ranking.csv"),
    model: Annotated[
        Path | None, Option(help="A ranker from python -m zeodiff.fit_ranker.")
    ] = None,
    id_key: IdOption = None,
    *,
    keep: FilterOptions,
    own_hull: OwnHullOption = False,
    shard: Annotated[
        str | None,
        Option(help="Rank one part, as 3/16, into a file beside --out, for zeodiff merge."),
    ] = None,
    viewer_structures: Annotated[
        int,
        Option(
            min=0, max=20_000, help="How many of the best go in the chemiscope file; 0 for no file."
        ),
    ] = 500,
    runner: RunnerOptions,
    seed: SeedOption = 0,
) -> None:
    """Rank frameworks by how much they look like zeolites that have been made.

    After an interruption, the same command goes on where it stopped.
    """
    from zeodiff.reports.screening.ranking import write_ranking, write_shard

    options: dict[str, Any] = {"model": model, "id_key": id_key, **runner.arguments}
    options |= {"viewer_structures": viewer_structures}
    if shard is None:
        table = write_ranking(inputs, out, filters=keep.filters, own_hull=own_hull, **options)
        if not runner.quiet:
            _print_ranking(table, out)
    elif keep.filters or own_hull:
        raise InputError("a shard keeps every row; give filters and --own-hull to zeodiff merge")
    else:
        path = write_shard(inputs, out, shard, **options)
        if not runner.quiet:
            print(f"Wrote {path}. Once all shards are done, zeodiff merge joins them.")


def merge(
    shards: Annotated[
        list[Path], Argument(help="Every file from zeodiff rank --shard, or their folder.")
    ],
    out: RankingOption = Path("ranking.csv"),
    *,
    keep: FilterOptions,
    own_hull: OwnHullOption = False,
    workers: WorkersOption = None,
    quiet: QuietOption = False,
) -> None:
    """Join a ranking's shards into the table and the map that one run would have written."""
    from zeodiff.reports.screening.ranking import merge_shards

    table = merge_shards(shards, out, filters=keep.filters, own_hull=own_hull, workers=workers)
    if not quiet:
        _print_ranking(table, out)


def select(
    ranking: Annotated[Path, Argument(help="A table from zeodiff rank.")],
    out: Annotated[
        Path | None, Option(help="A new ranking of these rows, in any of its formats.")
    ] = None,
    map_path: Annotated[
        Path | None,
        Option("--map", help="A map of every row, with these in colour: .html or .png."),
    ] = None,
    *,
    keep: FilterOptions,
    own_hull: OwnHullOption = False,
) -> None:
    """Pick rows of a stored ranking by their channels, their ids or any column, and map them."""
    from zeodiff.reports.screening.ranking import write_selection
    from zeodiff.screening.ranking import Ranking
    from zeodiff.screening.selection import select

    filters = keep.filters
    if map_path:
        from zeodiff.reports.screening.whole_map import check_map_output, write_map

        check_map_output(map_path, ranking)
    if out is None:
        print(Ranking(select(ranking, filters, own_hull=own_hull), {}))
    else:
        print(Ranking(write_selection(ranking, out, filters, own_hull=own_hull), {}))
    if map_path:  # last, so that an empty selection writes no map
        write_map(ranking, map_path, filters, own_hull=own_hull)
    for path in filter(None, (out, map_path)):
        print(f"\nWrote {path}")


def _print_ranking(table: "pd.DataFrame", out: Path) -> None:
    from zeodiff.reports.screening.ranking import viewer_path
    from zeodiff.screening.ranking import Ranking

    print(Ranking(table, {}))
    print(f"\nWrote {out}")
    if viewer_path(out).exists():
        print(f"Wrote {viewer_path(out)}, which chemiscope.org opens")
