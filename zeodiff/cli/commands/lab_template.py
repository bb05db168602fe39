from pathlib import Path
from typing import Annotated

import typer


def command(
    out: Annotated[Path, typer.Argument(help="The file to write: .xlsx or .csv.")],
    style: Annotated[str, typer.Option(help="oxides, atoms or ratios.")] = "oxides",
) -> None:
    """Write a table to fill in with your lab's own syntheses."""
    from zeodiff.data.lab.template import write_template

    write_template(out, style)
    print(f"Wrote {out}. Add a row for each synthesis, then check it with `zeodiff lab-read`.")
