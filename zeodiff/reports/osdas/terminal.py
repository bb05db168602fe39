"""A ranking of OSDAs in the terminal. Users' text goes in as Text, never as markup."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from zeodiff.docking.ranking.answer import OsdaRanking, RankedOsda
from zeodiff.reports.osdas import wording


def _grid(*styles: str) -> Table:
    grid = Table.grid(padding=(0, 1))
    for style in styles[:-1]:
        grid.add_column(style=style, no_wrap=True)
    grid.add_column(style=styles[-1], overflow="fold")
    return grid


def _heading(found: RankedOsda) -> Text:
    heading = Text(found.to_type, "bold")
    if wording.title(found) not in ("", found.to_type):
        heading.append(f"  {wording.title(found)}", "not bold cyan")
    return heading


def print_ranking(ranking: OsdaRanking, console: Console) -> None:
    console.print(Text(f"OSDAs for {ranking.target.title}", "bold underline"))
    console.print(Text(wording.summary(ranking)))
    notes = _grid("yellow", "yellow")
    for note in ranking.notes:
        notes.add_row("!", Text(note))
    if ranking.notes:
        console.print(notes)
    for place, found in enumerate(ranking.osdas, 1):
        facts, entry = _grid("dim", ""), _grid("bold", "")
        facts.add_row("Score".ljust(15), wording.signed(found.score, 1))
        for heading, text in wording.facts(found, ranking).items():
            facts.add_row(heading, Text(text))
        entry.add_row(f"{place:>2}", _heading(found))
        entry.add_row("", facts)
        console.print()
        console.print(entry)
    if ranking.misfits:
        console.print(Text("\nThese do not fit", "bold"))
        misfits = _grid("", "")
        for found in ranking.misfits:
            misfits.add_row(" -", Text.assemble(_heading(found), "\n", found.reason))
        console.print(misfits)
    if ranking.osdas:
        console.print(Text(f"\n{wording.LEGEND}", "dim"))
