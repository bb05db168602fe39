"""What a linear model of hypothetical frameworks can say of known ones, and the reverse."""

import numpy as np
import pandas as pd

from zeodiff.screening.fitting.corpus import HYPOTHETICAL, KNOWN, LEFT_OUT, Corpus
from zeodiff.screening.fitting.descriptors import DISTANCES, ENERGY_VOLUME, soap_features
from zeodiff.screening.fitting.estimators import fit_pca, fit_ridge
from zeodiff.screening.fitting.intervals import with_interval
from zeodiff.screening.fitting.settings import FitSettings
from zeodiff.screening.ranker import Ranker

TARGETS = ("volume_a3_si", "above_quartz_kj_mol_si")


def regression_errors(corpus: Corpus, settings: FitSettings) -> pd.DataFrame:
    """Mean absolute errors of volume and energy, trained on hypothetical frameworks alone."""
    train, houses = corpus.rows(HYPOTHETICAL, split="train"), corpus.column("house")
    left_out = corpus.rows(LEFT_OUT)
    known = np.append(corpus.rows(KNOWN), left_out[houses[left_out] != ""])
    groups = {HYPOTHETICAL: corpus.rows(HYPOTHETICAL, split="test"), KNOWN: known}
    groups |= {house: known[houses[known] == house] for house in sorted(set(houses[known]) - {""})}
    table = []
    for cutoff_a in settings.cutoffs_a:
        spectra = soap_features(corpus.blocks, cutoff_a)
        for target in TARGETS:
            values = corpus.column(target)
            model, strength = fit_ridge(
                spectra[train], values[train], settings.ridge_strengths, 5, settings.seed
            )
            errors = np.abs(model(spectra) - values)
            table += [
                {"cutoff_a": cutoff_a, "target": target, "strength": strength}
                | {"group": group, "frameworks": len(rows)}
                | with_interval("mae", np.mean, (errors[rows],), settings)
                for group, rows in groups.items()
            ]
    return pd.DataFrame(table)


def si_fraction_errors(corpus: Corpus, held_out: Ranker, settings: FitSettings) -> pd.DataFrame:
    """The ranker's error on the test frameworks, beside the paper's model's and a constant's."""
    fractions = corpus.column("si_fraction")
    train, test = (
        rows[np.isfinite(fractions[rows])]
        for rows in (corpus.rows(KNOWN, split=side) for side in ("train", "test"))
    )
    spectra = soap_features(corpus.blocks, settings.soap.cutoff_a)
    strengths = settings.si_fraction_strengths
    ridge = fit_ridge(spectra[train], fractions[train], strengths, 2, settings.seed)[0]
    compositions = map(held_out.composition, spectra[test], corpus.column("rings")[test])
    guesses = {
        "the ranker": np.array([si_fraction for _, si_fraction in compositions]),
        "ridge regression, as in the paper": ridge(spectra[test]).clip(0, 1),
        "median of the training frameworks": np.median(fractions[train]),
    }
    return pd.DataFrame(
        {"model": name, "train": len(train), "test": len(test)}
        | with_interval("mae", np.mean, (np.abs(guess - fractions[test]),), settings)
        for name, guess in guesses.items()
    )


def principal_components(corpus: Corpus, settings: FitSettings) -> pd.DataFrame:
    """Every framework on the principal axes of the hypothetical training frameworks."""
    train = corpus.rows(HYPOTHETICAL, split="train")
    columns: dict[str, np.ndarray] = {}
    for name, features, count in (
        ("soap", soap_features(corpus.blocks, settings.soap.cutoff_a), 3),
        ("energy_volume", corpus.blocks[ENERGY_VOLUME], 2),
        ("distances", corpus.blocks[DISTANCES], 2),
    ):
        projected = fit_pca(features[train], count, by_column=name != "soap")(features)
        columns |= {f"{name}_pc_{n + 1}": projected[:, n] for n in range(count)}
    return pd.DataFrame(columns)
