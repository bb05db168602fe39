"""The bench card of a batch's recipe: a plan's, with its reason and its nearest run."""

from dataclasses import replace

from zeodiff.planning.next_batch.contents import Proposal
from zeodiff.reports.next_batch.wording import comparison
from zeodiff.reports.plans.card import Card, Parameter, card_of
from zeodiff.reports.products.wording import percent_text


def proposal_card(proposal: Proposal) -> Card:
    run, row = proposal.nearest_run, proposal.row
    return replace(
        card_of(proposal.plan, proposal.recipe),
        chance_text=percent_text(proposal.recipe.chance or 0),
        reason=f"Row {row}. " * bool(row) + proposal.reason,
        beside_heading="" if run is None else run["label"],
        parameters=[Parameter(*cells) for cells in comparison(proposal)],
    )
