from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from zeodiff.cli.bench_options import ShelfOption
from zeodiff.cli.results import results_file
from zeodiff.errors import InputError


def command(
    gels: Annotated[
        str, Argument(help="A formula in moles, or a table of gels in your columns or ZeoSyn's.")
    ],
    temperature: Annotated[
        str | None, Option(metavar="°C", help="160, or '433 K'. It replaces a table's.")
    ] = None,
    time: Annotated[str | None, Option(help="96, or 4d. It replaces a table's.")] = None,
    osda: Annotated[str, Option(help="The name or SMILES of the formula's SDA.")] = "",
    osda2: Annotated[str, Option(help="The same for its SDA2.")] = "",
    target: Annotated[
        list[str] | None,
        Option(help="A code, material or structure file whose chance you want. Repeat for more."),
    ] = None,
    out: Annotated[
        list[Path] | None,
        Option(
            help="A table, a page (.html) or the phase map (.png, .svg, .pdf). Repeat for more."
        ),
    ] = None,
    axes: Annotated[
        list[str] | None,
        Option("--map", metavar="AXIS", help="Si/Al, Na/T, temperature, or Si/Al=5:100. Give two."),
    ] = None,
    show: Annotated[
        list[int] | None, Option(metavar="ROW", help="Show this gel of a table in full.")
    ] = None,
    results: Annotated[
        Path | None, Option(help="Your syntheses, or a campaign, to mark on the map.")
    ] = None,
    shelf: ShelfOption = None,
    literature: Annotated[
        Path | None, Option(help="A table of published syntheses, for ZeoSyn.")
    ] = None,
    download: Annotated[
        bool, Option("--download", help="Fetch ZeoSyn, once, for the nearest published gels.")
    ] = False,
    model: Annotated[Path | None, Option(help="A model file, for the shipped one.")] = None,
    dock: Annotated[
        bool, Option("--dock", help="Dock a new molecule in every framework. It is slow.")
    ] = False,
    seed: Annotated[int, Option(help="Any seed gives the same prediction.")] = 0,
) -> None:
    """The chance that a gel gives each framework, or fails.

    zeodiff predict '1 SiO2 : 0.2 TPAOH : 30 H2O' --temperature 170 --time 2d --out gel.html
    """
    from zeodiff.reports.products import PICTURE_SUFFIXES, check_prediction_output, write_prediction
    from zeodiff.storage.datasets import ZEOSYN, data_path, local_data_path

    out, axes, show, target = out or [], axes or [], show or [], target or []
    drawn = [path for path in out if path.suffix.lower() in (".html", *PICTURE_SUFFIXES)]
    if len(axes) > 2:
        raise InputError("a phase map has two axes, so give --map at most twice")
    if (axes or results) and not drawn:
        raise InputError("--map and --results are for a phase map: add --out map.html or map.png")
    results = results and results_file(results)
    for path in out:
        read = [gels, *target, results, shelf, literature, model, local_data_path(ZEOSYN)]
        check_prediction_output(path, read)
    if download:
        data_path(ZEOSYN)

    from rich.console import Console

    from zeodiff.products.predict import predict
    from zeodiff.reports.products.terminal import print_prediction

    found = predict(
        gels,
        temperature,
        time,
        osda=osda,
        osda2=osda2,
        targets=target,
        results=results,
        shelf=shelf,
        literature=literature,
        model=model,
        dock=dock,
    )
    for row in show:
        found.gel(row)
    for path in dict.fromkeys([*drawn, *out]):  # maps first, so that a bad axis leaves no file
        write_prediction(found, path, show, *axes)
    print_prediction(found, Console(highlight=False), show)
    for path in out:
        print(f"Wrote {path}")
    is_detailed = len(found.gels) == 1 or bool(show or drawn)
    if is_detailed and found.published is None:
        print(
            "For the nearest published gels, add --download to fetch ZeoSyn, or set ZEODIFF_DATA."
        )
    if not out:
        print(
            "--out gel.html adds a phase map." if is_detailed else "--show ROW gives a gel in full."
        )
