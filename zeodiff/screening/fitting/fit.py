"""Fit a ranker on a corpus, or on the training side of it."""

import numpy as np
import pandas as pd

from zeodiff.errors import InputError
from zeodiff.screening.fitting.composition import fit_houses, fit_si_fraction
from zeodiff.screening.fitting.corpus import HYPOTHETICAL, KNOWN, LEFT_OUT, Corpus
from zeodiff.screening.fitting.descriptors import soap_features
from zeodiff.screening.fitting.estimators import fit_svm
from zeodiff.screening.fitting.projection import fit_hull, fit_map
from zeodiff.screening.fitting.settings import FitSettings
from zeodiff.screening.ranker import Ranker


def fit_ranker(corpus: Corpus, settings: FitSettings, split: str | None = None) -> Ranker:
    """The hull and the list of known frameworks take in the whole corpus, as in the paper."""
    spectra = soap_features(corpus.blocks, settings.soap.cutoff_a)
    houses, fractions = corpus.column("house"), corpus.column("si_fraction")
    rows = corpus.rows(KNOWN, HYPOTHETICAL, split=split)
    housed, with_gels = rows[houses[rows] != ""], rows[np.isfinite(fractions[rows])]
    if len(with_gels) < 4:
        raise InputError(f"only {len(with_gels)} training frameworks have a route; a fit needs 4")

    penalties, seed = settings.svm_penalties, settings.seed
    score = fit_svm(spectra[rows], corpus.column("set")[rows] == KNOWN, penalties, seed)
    house = fit_svm(spectra[housed], houses[housed], penalties, seed)
    made = housed[houses[housed] != HYPOTHETICAL]
    rings = corpus.column("rings")[made]
    log_odds, names, house_penalty = fit_houses(spectra[made], rings, houses[made], penalties, seed)
    projection, mixing, map_strength = fit_map(
        spectra[housed],
        house.decision(spectra[housed]),
        houses[housed],
        settings.pcovr_mixings,
        settings.pcovr_strengths,
        seed,
    )
    under_hull = corpus.rows(KNOWN, HYPOTHETICAL)
    energies = corpus.column("above_quartz_kj_mol_si")[under_hull]
    known = corpus.rows(KNOWN, LEFT_OUT)
    return Ranker(
        basis=corpus.bases[settings.soap.cutoff_a],
        score=score.decision,
        house=log_odds,
        si_fraction=fit_si_fraction(names, houses[with_gels], fractions[with_gels]),
        map=projection,
        hull=fit_hull(projection(spectra[under_hull]), energies),
        houses=names,
        known=corpus.column("id")[known].tolist(),
        known_spectra=spectra[known].astype(np.float32),
        provenance={
            "trained_on": pd.Series(houses[rows]).value_counts().to_dict(),
            "houses": {
                code: house
                for code, house in zip(corpus.column("id")[rows], houses[rows], strict=True)
                if house != HYPOTHETICAL
            },
            "chosen": {
                "two_class_penalty": score.penalty,
                "four_class_penalty": house.penalty,
                "house_penalty": house_penalty,
                "pcovr_mixing": mixing,
                "pcovr_strength": map_strength,
            },
        },
    )
