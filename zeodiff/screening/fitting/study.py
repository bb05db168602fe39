"""The whole method: a ranker to keep, and the tables that say how good it is."""

import logging
from dataclasses import dataclass, replace

import pandas as pd

from zeodiff.screening.candidates import ranking_table, shortlist
from zeodiff.screening.fitting.classification import compare_classifiers, repeat_splits
from zeodiff.screening.fitting.consistency import file_consistency
from zeodiff.screening.fitting.corpus import HYPOTHETICAL, KNOWN, LEFT_OUT, Corpus, Runner
from zeodiff.screening.fitting.descriptors import soap_features
from zeodiff.screening.fitting.fit import fit_ranker
from zeodiff.screening.fitting.regression import (
    principal_components,
    regression_errors,
    si_fraction_errors,
)
from zeodiff.screening.fitting.settings import FitSettings
from zeodiff.screening.fitting.traces import decision_traces
from zeodiff.screening.ranker import NEAREST, Ranker

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Study:
    ranker: Ranker
    """Fitted on every framework."""
    held_out: Ranker
    """Fitted on the training side alone. The tables measure this one."""
    tables: dict[str, pd.DataFrame]


def run_study(corpus: Corpus, settings: FitSettings, run: Runner) -> Study:
    log.info("Fitting a ranker on the training side, and one on everything")
    held_out = fit_ranker(corpus, settings, "train")
    chosen = held_out.provenance["chosen"]  # PCovR's search is slow, so it is done once
    mixings, strengths = [chosen["pcovr_mixing"]], [chosen["pcovr_strength"]]
    final = fit_ranker(corpus, replace(settings, pcovr_mixings=mixings, pcovr_strengths=strengths))
    log.info("Knock-out models, classical baselines and random labels")
    tables = compare_classifiers(corpus, settings)
    log.info("Further splits, regressions, decision traces and the two-geometry check")
    verdicts = _verdicts(corpus, held_out, settings)
    dropped = corpus.table.loc[corpus.table["dropped"] != "", corpus.failures.columns]
    left_out = corpus.rows(LEFT_OUT)
    tables |= {
        "cleaning": pd.concat([corpus.failures, dropped]),
        "frameworks": corpus.table.join(verdicts.add_prefix("predicted_")).join(
            principal_components(corpus, settings)
        ),
        "repeats": repeat_splits(corpus, settings),
        "regression": regression_errors(corpus, settings),
        "si_fraction": si_fraction_errors(corpus, held_out, settings),
        "traces": decision_traces(corpus, settings),
        "consistency": file_consistency(corpus, final, held_out, settings, run),
        "candidates": _candidates(corpus, verdicts),
        "left_out": corpus.table[["id", "above_quartz_kj_mol_si"]]
        .join(_verdicts(corpus, final, settings))
        .iloc[left_out]
        .filter(regex="^(id|above_|score|hull_|house|si_|on_map)"),
    }
    return Study(final, held_out, tables)


def _verdicts(corpus: Corpus, ranker: Ranker, settings: FitSettings) -> pd.DataFrame:
    spectra = soap_features(corpus.blocks, settings.soap.cutoff_a)
    energies, rings = corpus.column("above_quartz_kj_mol_si"), corpus.column("rings")
    return pd.DataFrame(map(ranker.judge, spectra, energies, rings))


def _candidates(corpus: Corpus, verdicts: pd.DataFrame) -> pd.DataFrame:
    rows = verdicts.join(corpus.table.drop(columns=["house", "si_fraction"]))
    table = shortlist(ranking_table(rows.iloc[corpus.rows(HYPOTHETICAL)]))
    table = table.filter(regex="^(id|score|hull_|house|si_|shortlist|volume_|nearest_|on_map)")
    known = corpus.table.iloc[corpus.rows(KNOWN, LEFT_OUT)].set_index("id")
    for nearest in (f"nearest_{place + 1}" for place in range(NEAREST)):
        for label in ("house", "si_fraction"):
            table[f"{nearest}_{label}"] = table[nearest].map(known[label])
    return table.assign(split=corpus.table["split"])
