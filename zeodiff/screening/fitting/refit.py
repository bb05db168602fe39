"""Fit the ranker again on a large hypothetical set, and compare it with the one in use."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from ase import Atoms

from zeodiff.chemistry.framework import distinct_codes
from zeodiff.errors import InputError
from zeodiff.progress import report
from zeodiff.screening.batch import entries_of, run_batch
from zeodiff.screening.fitting.corpus import (
    HYPOTHETICAL,
    KNOWN,
    LEFT_OUT,
    FrameworkCorpus,
    RankerSettings,
    Runner,
    Sources,
    build_corpus,
    results,
    soap_features,
)
from zeodiff.screening.fitting.fit import fit_ranker
from zeodiff.screening.linear import Linear
from zeodiff.screening.minimum import minimum, reduced_cell
from zeodiff.screening.radial_basis import RadialBasis, SoapSettings
from zeodiff.screening.ranker import SHIPPED_RANKER, Ranker, load_ranker
from zeodiff.screening.soap import power_spectrum

_HELD_OUT_SHARE = 1 / 6
_LEAST_UNSEEN = {KNOWN: 5, HYPOTHETICAL: 20}
_SULFIDE = "RWY"  # no evidence of what can be made as an oxide


@dataclass(frozen=True)
class RankerRefit:
    ranker: Ranker
    scores: pd.DataFrame
    """`id`, `is_known`, and the `old` and `new` score, of frameworks that neither ranker saw."""


def refit_ranker(
    hypothetical: Path,
    si_fractions: pd.Series,
    old: Ranker | None,
    *,
    training: int = 10_000,
    codes: Iterable[str] | None = None,
    **options: Any,
) -> RankerRefit:
    """Train on `training` frameworks, taken evenly from the file, and hold out a fifth as many.

    The known frameworks (or those in `codes`), their houses and the settings are the shipped
    ranker's, so the few that it never saw stay unseen by every refit. Each relaxation is cached, so
    a call that was killed goes on where it stopped. `si_fractions` is by framework code, as
    `classes_from_gels` gives it. Without an `old` ranker nothing is scored. `options` are the
    runner's.
    """
    shipped = load_ranker(SHIPPED_RANKER).provenance
    chosen, houses = shipped["chosen"], pd.Series(shipped["houses"], name="house")
    changes = {
        "soap": SoapSettings(**shipped["settings"]["soap"]),
        "other_cutoffs_a": [],
        "max_hypothetical": round(training / (1 - _HELD_OUT_SHARE)),
        "hypothetical_test_share": _HELD_OUT_SHARE,
        "pcovr_mixings": [chosen["pcovr_mixing"]],
        "pcovr_strengths": [chosen["pcovr_strength"]],
    }
    settings = RankerSettings(**shipped["settings"] | changes)
    run: Runner = partial(run_batch, **options)
    labels = houses.to_frame().assign(si_fraction=si_fractions)
    known = list(entries_of(list(codes or distinct_codes())))
    corpus = build_corpus(
        Sources(known, [], [hypothetical], labels, set(houses.index)), settings, run
    )
    table = corpus.table
    table.loc[table["set"] == KNOWN, "split"] = "train"

    unseen = None if old is None else _unseen(corpus, old, hypothetical)

    report("Fitting the ranker")
    ranker = fit_ranker(corpus, settings, "train")
    origin = {"settings": asdict(settings), "sources": {"hypothetical": [Path(hypothetical).name]}}
    ranker = replace(ranker, provenance=ranker.provenance | origin)
    if old is None or unseen is None:
        return RankerRefit(ranker, pd.DataFrame())
    entries = [corpus.entries[row] for row in unseen.index]
    scores = unseen[["id"]].assign(
        is_known=unseen["set"] == LEFT_OUT,
        old=results(run(entries, partial(_score, old.score, old.basis))),
        new=ranker.score(soap_features(corpus.blocks, settings.soap.cutoff_a)[unseen.index]),
    )
    return RankerRefit(ranker, scores)


def _unseen(corpus: FrameworkCorpus, old: Ranker, hypothetical: Path) -> pd.DataFrame:
    """The rows of the nets that neither ranker learns from."""
    table = corpus.table
    seen = {*table.loc[table["split"] == "train", "net"], *(old.trained_nets or ())}
    unseen = table.iloc[corpus.rows(LEFT_OUT, HYPOTHETICAL)].drop_duplicates("net")
    unseen = unseen[~unseen["net"].isin(seen) & (unseen["id"] != _SULFIDE)]
    is_known = unseen["set"] == LEFT_OUT
    for kind, count in ((HYPOTHETICAL, (~is_known).sum()), (KNOWN, is_known.sum())):
        if count < _LEAST_UNSEEN[kind]:
            raise InputError(
                f"{hypothetical} leaves {count} {kind} frameworks that neither the old ranker nor "
                f"a new one is trained on, and comparing the two needs {_LEAST_UNSEEN[kind]}",
                "force",
            )
    return unseen


def _score(score: Linear, basis: RadialBasis, atoms: Atoms) -> float:
    return float(score(power_spectrum(reduced_cell(minimum(atoms)), basis)))
