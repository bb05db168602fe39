from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from zeodiff.cli.plan_options import DOWNLOAD_HINT, PlanOptions, report_misfit, with_plan_options


@with_plan_options
def command(
    options: PlanOptions,
    ranking: Annotated[Path, Argument(help="A table from zeodiff rank.")],
    top: Annotated[int, Option(help="How many candidates, best score first.")] = 5,
    shortlist: Annotated[
        bool,
        Option("--shortlist", help="Take those nearest the hull in each range of volume instead."),
    ] = False,
    include_known: Annotated[
        bool, Option("--include-known", help="Also plan frameworks that have an IZA code.")
    ] = False,
    osda: Annotated[
        str | None,
        Option(help="One OSDA for all.  [default: from each one's ranking]"),
    ] = None,
    n: Annotated[int, Option("-n", help="Recipes for each candidate.")] = 4,
) -> None:
    """Turn the top of a ranking into a page of plans, one for each candidate.

    Without --out, the page is plans.html.
    """
    from rich.console import Console

    from zeodiff.planning.candidates import plan_candidates, top_candidates
    from zeodiff.reports.plans import write_plans
    from zeodiff.reports.plans.terminal import print_leading_recipe

    options.out = options.out or [Path("plans.html")]
    candidates = top_candidates(ranking, top, include_known, shortlist)
    planner = options.planner(n, [ranking, *(candidate.source for candidate in candidates)])
    plans = plan_candidates(planner, candidates, osda, report_misfit)
    for plan in plans:
        print_leading_recipe(plan, Console(highlight=False))
    if planner.literature is None:
        print(DOWNLOAD_HINT)
    for path in options.out:
        write_plans(plans, path)
        print(f"Wrote {len(plans)} plan{'s' * (len(plans) != 1)} to {path}")
