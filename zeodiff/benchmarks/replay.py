"""One campaign, replayed by the chooser of `zeodiff next` and by its baselines."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from zeodiff.chemistry.framework import load_framework
from zeodiff.planning.next_batch.goal import Goal
from zeodiff.planning.next_batch.listed import choose_listed
from zeodiff.planning.next_batch.notebook import Notebook
from zeodiff.products.model import ProductModel

HITS, FIRST_HIT = "hits", "gels to the first hit"
Chooser = Callable[[pd.DataFrame, pd.DataFrame], pd.Index]  # from the tried and the untried


@dataclass(frozen=True)
class Rules:
    batch: int = 4
    batches: int = 4
    least_gels: int = 24
    most_hits: float = 0.35


@dataclass(frozen=True)
class Campaign:
    """`gels` are a notebook's runs. `prior` has their chances by the model of products."""

    paper: str
    target: str
    gels: pd.DataFrame
    prior: pd.DataFrame | None = None

    def foreseen_by(self, model: ProductModel) -> "Campaign":
        return replace(self, prior=model.probabilities(self.gels))

    # With these two, a campaign stands in for its model, which need then be run only once.
    def probabilities(self, gels: pd.DataFrame, *_: Any) -> pd.DataFrame:
        return cast(pd.DataFrame, self.prior).loc[gels.index]

    def column_of(self, _: Any) -> str:
        return self.target


def campaigns_in(syntheses: pd.DataFrame, rules: Rules) -> list[Campaign]:
    """From a corpus's table. Gels are shuffled, since a paper often lists its successes first."""
    return [
        Campaign(str(paper), str(code), Notebook.of(shuffled, load_framework(code)).runs)
        for (paper, _), gels in syntheses.groupby(["paper", "osda"])
        if len(gels) >= rules.least_gels
        for shuffled in [gels.sample(frac=1, random_state=0)]
        for code, count in gels["framework"].value_counts().items()
        if code and 2 <= count <= rules.most_hits * len(gels)
    ]


def _hits_in_order(choose: Chooser, gels: pd.DataFrame, rules: Rules) -> np.ndarray:
    """For each gel in the order that it was run, until the budget is spent and one has hit."""
    tried, hidden = gels.iloc[:0], ["outcome", "phases", "product", "target_share", "is_hit"]
    untried = gels.drop(columns=hidden).filter(regex="^(?!framework|is_pure)")
    while len(untried) and (len(tried) < rules.batch * rules.batches or not tried["is_hit"].any()):
        picks = choose(tried, untried)
        if picks.empty:  # all that are left are copies of misses
            picks = untried.index[: rules.batch]
        tried, untried = gels.loc[[*tried.index, *picks]], untried.drop(picks)
    return tried["is_hit"].to_numpy()


def replay_campaign(campaign: Campaign, rules: Rules) -> pd.DataFrame:
    """For each chooser: hits as a share of the most that were possible, and gels to the first."""
    gels, target = campaign.gels, load_framework(campaign.target)
    prior, model = campaign.probabilities(gels)[campaign.target], cast(ProductModel, campaign)

    def next_batch(tried: pd.DataFrame, untried: pd.DataFrame) -> pd.Index:
        notebook = Notebook(tried, tried.iloc[:0], [])
        return choose_listed(model, target, notebook, Goal("find"), untried, rules.batch)[0].index

    def no_feedback(_: pd.DataFrame, untried: pd.DataFrame) -> pd.Index:
        return prior[untried.index].nlargest(rules.batch).index

    total, hits = len(gels), int(gels["is_hit"].sum())
    budget = min(rules.batch * rules.batches, total)
    # Random picks need no replay: these are the means over every order.
    scores = {"random": (budget * hits / total / min(budget, hits), (total + 1) / (hits + 1))}
    for name, choose in (("no feedback", no_feedback), ("zeodiff next", next_batch)):
        found = _hits_in_order(choose, gels, rules)
        scores[name] = (found[:budget].sum() / min(budget, hits), int(found.argmax()) + 1)
    table = pd.DataFrame.from_dict(scores, "index", columns=[HITS, FIRST_HIT])
    return table.rename_axis("chooser").reset_index().assign(paper=campaign.paper)
