"""A batch in the terminal. Users' text goes in as Text, never as markup."""

from collections.abc import Collection

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from zeodiff.chemistry.oxides import number_text
from zeodiff.planning.next_batch.contents import Batch
from zeodiff.reports.next_batch.wording import CHANCES_NOTE
from zeodiff.reports.plans import wording
from zeodiff.reports.plans.terminal import print_recipe, wrapped
from zeodiff.reports.products.wording import percent_text
from zeodiff.reports.weigh_out_text import SEVERITY_STYLES, print_bullets


def _recipes_table(batch: Batch, width: int) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0))
    for name in ("#", "chance", "°C", "time"):
        table.add_column(name, justify="right", no_wrap=True)
    table.add_column("gel and reason", overflow="fold")
    for proposal in batch.proposals:
        recipe = proposal.recipe
        severities = wording.severities(proposal.plan.cautions_for(recipe))
        table.add_row(
            str(recipe.number),
            percent_text(recipe.chance or 0),
            Text(number_text(recipe.gel["temperature_C"], 4), "bold"),
            Text(wording.time_text(recipe.gel["time_h"]), "bold"),
            Text.assemble(
                (f"Row {proposal.row}: " if proposal.row else "", "cyan"),
                (wrapped(recipe.formula.split(" : "), " : ", max(width - 28, 20)), "bold"),
                *((f" [{word}]", SEVERITY_STYLES[word]) for word in severities if word != "note"),
                f"\n{proposal.reason}",
            ),
        )
    return table


def print_batch(batch: Batch, console: Console, details: Collection[int] = ()) -> None:
    """The recipes, then the weigh-outs and precedents of those numbered in `details`."""
    console.print(Text(f"Next batch: {batch.title}", "bold underline"))
    if requirements := wording.requirements(batch.plans[0]):
        console.print(Text(f"Asked for: {'; '.join(requirements)}"))
    console.print(Text(f"{batch.summary}\n"))
    console.print(_recipes_table(batch, console.width))
    console.print(Text(f"\n{CHANCES_NOTE}\n", "dim"))
    print_bullets(console, [*wording.plan_notes(batch.plans[0]), *batch.listed_cautions()])
    for proposal in batch.proposals:
        if proposal.recipe.number in details:
            print_recipe(proposal.plan, proposal.recipe, console)
