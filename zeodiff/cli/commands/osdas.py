from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from zeodiff.errors import InputError


def command(
    target: Annotated[
        str | None,
        Argument(help="A framework code (CHA), a material (SSZ-13) or a structure file."),
    ] = None,
    queries: Annotated[
        Path | None, Option(help="A table with a column framework, in place of a target.")
    ] = None,
    n: Annotated[int, Option("-n", help="OSDAs for each target.")] = 10,
    library: Annotated[
        Path | None,
        Option(help="Your own molecules: a table with osda, smiles or name, and perhaps price."),
    ] = None,
    new_cations: Annotated[
        int, Option(metavar="N", help="Add N unpublished cations, one alkylation from an amine.")
    ] = 0,
    out: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A .html, .xlsx, .csv, .tsv or .json file. Repeat for more."),
    ] = None,
    model: Annotated[Path | None, Option(help="A model file, for the shipped one.")] = None,
    workers: Annotated[
        int | None, Option(min=1, help="Processes to dock with.  [default: all cores]")
    ] = None,
    seed: Annotated[int, Option(min=0, help="For the poses on a page.")] = 0,
) -> None:
    """Rank the OSDAs to try for a framework, by docking and by the published pairs.

    zeodiff osdas candidate.cif --out osdas.html
    """
    if (target is None) == (queries is None):
        raise InputError("give a target, or else --queries FILE")

    from rich.console import Console

    from zeodiff.chemistry.target import find_target
    from zeodiff.docking.ranking.chooser import OsdaChooser
    from zeodiff.planning.queries import read_frameworks
    from zeodiff.reports.osdas import check_osdas_output, write_osdas
    from zeodiff.reports.osdas.terminal import print_ranking

    targets = read_frameworks(queries) if queries else [find_target(str(target))]
    for path in out or ():
        check_osdas_output(path, [queries, library, model, *(t.framework.path for t in targets)])
    chooser = OsdaChooser(library, model, seed, workers, progress=True)
    rankings = chooser.rank_all(targets, n, new_cations)

    console = Console(highlight=False)
    for ranking in () if queries and out else rankings:
        print_ranking(ranking, console)
        console.print()
    for path in out or ():
        write_osdas(rankings, path)
        count = sum(len(ranking.osdas) for ranking in rankings)
        print(f"Wrote {count:,} OSDA{'s' * (count != 1)} to {path}")
    if not out:
        print("--out osdas.html draws each in its cage; zeodiff suggest --osda gives recipes.")
