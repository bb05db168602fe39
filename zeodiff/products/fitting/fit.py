"""Fit a whole model of products."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from zeodiff.chemistry.codes import distinct_codes
from zeodiff.data.routes import with_corrected_codes
from zeodiff.errors import InputError
from zeodiff.products.binding import Hosts
from zeodiff.products.fitting.competition import fit_competition
from zeodiff.products.fitting.corpus import (
    Corpus,
    count_papers,
    no_pairs,
    paper_folds,
    paper_weights,
    usable_syntheses,
)
from zeodiff.products.fitting.critic import fit_critic
from zeodiff.products.fitting.experience import experience_of
from zeodiff.products.fitting.failure import fit_failure_effects, fit_habits
from zeodiff.products.fitting.record import record_of, reports_of, summed
from zeodiff.products.fitting.settings import FitSettings
from zeodiff.products.inputs import inputs_of
from zeodiff.products.model import ProductModel

LEAST_PAPERS = 20


def fit_product_model(
    corpus: Corpus | pd.DataFrame, settings: FitSettings | None = None
) -> ProductModel:
    """Fit on what `read_corpus` gives, or on the table of `read_syntheses`."""
    settings = settings or FitSettings()
    if isinstance(corpus, pd.DataFrame):
        corpus = Corpus(usable_syntheses(corpus), no_pairs(), [])
    gels, codes = with_corrected_codes(corpus.syntheses), list(distinct_codes())
    gels = gels.assign(fold=paper_folds(gels["paper"], max(settings.members, 2), settings.seed))
    made = gels[gels["outcome"] == "framework"]
    if (n_papers := count_papers(made)) < LEAST_PAPERS:
        raise InputError(
            f"a model of products is calibrated on papers that it has not seen, so it needs "
            f"frameworks from at least {LEAST_PAPERS} DOIs, and these tables have "
            f"{n_papers}. Add ZeoSyn to them"
        )
    made = made.assign(
        label=pd.Index(codes).get_indexer(made["framework"]),
        weight=paper_weights(made["paper"], settings.paper_evenness),
    )
    reports = reports_of(made, corpus.pairs)
    record, rng = record_of(reports, codes), np.random.default_rng(settings.seed)
    # A gel is shown the record of the other papers only, as a new gel will be.
    numbers, papers = pd.factorize(reports["paper"])
    number_of = {paper: number for number, paper in enumerate(papers)}
    hosts = Hosts(codes, settings.docking)
    inputs = inputs_of(gels, record, hosts, lambda paper: numbers != number_of.get(paper, -1))

    critic, plausible = fit_critic(gels, inputs, made, settings, rng)
    habits = fit_habits(gels, inputs, made)
    terms = habits.terms(inputs.gel, inputs.osda, plausible)
    return ProductModel(
        codes=codes,
        record=summed(record),
        competition=fit_competition(inputs, made, codes, settings, rng),
        critic=critic,
        habits=habits,
        failure_effects=fit_failure_effects(gels, terms, settings.failure_prior_spread),
        experience=experience_of(gels, plausible, reports),
        uses_docking=settings.docking,
        provenance={
            "gels": len(gels),
            "failures": len(gels) - len(made),
            "papers": count_papers(gels),
            "pairs": len(corpus.pairs),
            "sources": corpus.sources,
            "settings": asdict(settings),
        },
    )
