from typing import Annotated

import typer

from zeodiff.cli.bench_options import BatchOption, LinerOption, ReagentOption, ShelfOption


def command(
    formula: Annotated[str, typer.Argument(help="Such as '1 SiO2 : 0.5 TEAOH : 0.5 HF : 7 H2O'.")],
    osda: Annotated[str, typer.Option(help="The name or SMILES of the formula's SDA.")] = "",
    osda2: Annotated[str, typer.Option(help="The same for its SDA2.")] = "",
    solvent: Annotated[str, typer.Option(help="The same for its solvent.")] = "",
    acid: Annotated[str, typer.Option(help="The same for its acid.")] = "",
    temperature: Annotated[
        str | None, typer.Option(metavar="°C", help="To estimate the pressure and a safe fill.")
    ] = None,
    shelf: ShelfOption = None,
    reagent: ReagentOption = None,
    batch_g: BatchOption = None,
    liner_ml: LinerOption = None,
) -> None:
    """Grams of reagents for a gel's molar formula."""
    from rich.console import Console

    from zeodiff.planning.weigh_out import weigh
    from zeodiff.reports.weigh_out_text import print_weigh_out

    weighed = weigh(
        formula,
        osda,
        osda2=osda2,
        solvent=solvent,
        acid=acid,
        temperature=temperature,
        shelf=shelf,
        reagents=reagent or (),
        batch_g=batch_g,
        liner_ml=liner_ml,
    )
    print_weigh_out(weighed, Console())
