from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from zeodiff.web.server import DEFAULT_FOLDER, USUAL_PORT, serve


def command(
    folder: Annotated[Path, Argument(help="Where your campaigns and your shelf are kept.")] = Path(
        DEFAULT_FOLDER
    ),
    port: Annotated[
        int | None, Option(help=f"The port to listen on.  [default: {USUAL_PORT}, or a free one]")
    ] = None,
    no_browser: Annotated[
        bool, Option("--no-browser", help="Only print the address, and open no browser.")
    ] = False,
) -> None:
    """Open the app: OSDAs, recipes, results and the next batch, in a browser on this computer.

    zeodiff serve
    """
    with serve(folder, port, open_browser=not no_browser) as server:
        print(f"zeodiff is at {server.url}")
        print(f"Campaigns are kept in {server.folder}")
        print("Leave this window open while you work. Ctrl-C stops the app.", flush=True)
        server.wait()
