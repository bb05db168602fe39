"""Every model's scores, with intervals and the paired difference from the best."""

from collections import defaultdict

import pandas as pd

from zeodiff.data.routes import SYSTEM
from zeodiff.data.splits import HIDE_FRAMEWORKS, SPLITS, system_names
from zeodiff.evaluation.bootstrap import Bootstrap
from zeodiff.evaluation.results import Result, as_rows, check_comparable
from zeodiff.evaluation.row_labels import row_label

COSTS = (
    *("training_steps", "training_seconds", "training_cpu_seconds"),
    *("seconds_per_1000_draws", "cpu_seconds_per_1000_draws"),
)


def leaderboard_table(results: list[Result], resamples: int = 2000) -> pd.DataFrame:
    """A row for each split, model and score, with the best model first.

    `difference` is the model's score less that of `best`, the model with the lowest energy, on
    the seeds and systems that they share. A model that lacks some of the split's seeds was
    tested on other systems, so it is not `complete`, comes last, and cannot be the best.
    """
    check_comparable(results)
    by_split: dict[str, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in as_rows(results):
        by_split[result.split][result.name].append(result)
    order = [*(s for s in SPLITS if s in by_split), *sorted(set(by_split) - set(SPLITS))]
    tables = [_split_table(split, by_split[split], resamples) for split in order]
    return pd.concat(tables, ignore_index=True)


def _scores(results: list[Result]) -> pd.DataFrame:
    """By split seed and system. Trainings with several seeds on one split are averaged."""
    tables = []
    for result in results:
        table, systems = result.by_system, system_names(result.by_system)
        # Where whole frameworks are held out, they are what varies by chance.
        hides_frameworks = result.split.removesuffix("-validation") in HIDE_FRAMEWORKS
        unit = table["framework"] if hides_frameworks else systems
        scores = table.drop(columns=[*SYSTEM, "routes", "draws"])
        tables.append(scores.assign(split_seed=result.split_seed, unit=unit, system=systems))
    return pd.concat(tables).groupby(["split_seed", "unit", "system"]).mean()


def _split_table(split: str, models: dict[str, list[Result]], resamples: int) -> pd.DataFrame:
    scores = {name: _scores(results) for name, results in models.items()}
    bootstrap = Bootstrap(pd.concat(scores.values()).index.get_level_values("unit"), resamples)
    summaries = {name: bootstrap.summary(table) for name, table in scores.items()}
    seeds = {name: sorted({r.split_seed for r in results}) for name, results in models.items()}
    usual = max(seeds.values(), key=lambda own: (len(own), list(seeds.values()).count(own)))
    ranked = sorted(models, key=lambda n: (seeds[n] != usual, summaries[n].at["energy", "mean"], n))
    tables = []
    for name in ranked:
        gaps = bootstrap.summary(scores[name] - scores[ranked[0]])
        gaps.columns = pd.Index(["difference", "difference_low", "difference_high"])
        about = {
            "best": ranked[0],
            "seeds": " ".join(map(str, seeds[name])),
            "complete": seeds[name] == usual,
            "systems": scores[name].index.get_level_values("system").nunique(),
            "draws": models[name][0].draws,
            **pd.DataFrame([r.costs for r in models[name]], columns=COSTS, dtype=float).mean(),
            "device": ", ".join(sorted({result.device for result in models[name]})),
            "label": row_label(models[name][0].settings),
        }
        table = summaries[name].join(gaps).rename_axis("score").reset_index().assign(**about)
        table.insert(0, "model", name)
        table.insert(0, "split", split)
        tables.append(table)
    return pd.concat(tables)
