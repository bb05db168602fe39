"""Does the score describe the framework, or the program that made its file?"""

from functools import partial

import numpy as np
import pandas as pd
from ase import Atoms
from scipy.stats import spearmanr
from sklearn.model_selection import KFold

from zeodiff.chemistry.structure.bare import bare_framework
from zeodiff.evaluation.auc import auc
from zeodiff.screening.fitting.corpus import KNOWN, LEFT_OUT, TWIN, Corpus, Runner, results
from zeodiff.screening.fitting.descriptors import soap_features
from zeodiff.screening.fitting.estimators import fit_svm
from zeodiff.screening.fitting.settings import FitSettings
from zeodiff.screening.radial_basis import RadialBasis
from zeodiff.screening.ranker import Ranker
from zeodiff.screening.soap import power_spectrum

FOLDS = 5
MIN_PAIRS = 2 * FOLDS


def file_consistency(
    corpus: Corpus, final: Ranker, held_out: Ranker, settings: FitSettings, run: Runner
) -> pd.DataFrame:
    """Compare two geometries of each known framework, relaxed and, as a control, as given."""
    ids = corpus.column("id")
    first = {ids[row]: row for row in corpus.rows(KNOWN, LEFT_OUT)}
    pairs = np.array([(first[ids[row]], row) for row in corpus.rows(TWIN) if ids[row] in first])
    if len(pairs) < MIN_PAIRS:
        return pd.DataFrame()
    unseen = corpus.column("split")[pairs[:, 0]] != "train"
    entries = [corpus.entries[row] for row in pairs.ravel()]
    as_given = np.array(results(run(entries, partial(_unrelaxed, final.basis))))
    stages = {
        "relaxed": soap_features(corpus.blocks, settings.soap.cutoff_a)[pairs],
        "as given": as_given.reshape(len(pairs), 2, -1),
    }
    return pd.DataFrame(
        {
            "geometries": stage,
            "pairs": len(pairs),
            "identical_pairs": int(
                (
                    np.linalg.norm(np.diff(spectra, axis=1), axis=2) < settings.duplicate_distance
                ).sum()
            ),
            "spearman": spearmanr(final.score(spectra)).statistic,
            "held_out_spearman": spearmanr(held_out.score(spectra[unseen])).statistic,
            "source_auc": source_auc(spectra, settings),
        }
        for stage, spectra in stages.items()
    )


def source_auc(pairs: np.ndarray, settings: FitSettings) -> float:
    """How well an SVM tells the first of a pair from the second, for frameworks that it never saw.

    A pair stays in one fold: a twin in training with the other label would push the AUC below 0.5.
    """
    areas = []
    for train, test in KFold(FOLDS, shuffle=True, random_state=settings.seed).split(pairs):
        labels, groups = np.tile([False, True], len(train)), np.repeat(train, 2)
        features = pairs[train].reshape(len(labels), -1)
        svm = fit_svm(features, labels, settings.svm_penalties, settings.seed, groups=groups)
        areas.append(auc(svm.decision(pairs[test, 1]), svm.decision(pairs[test, 0])))
    return float(np.mean(areas))


def _unrelaxed(basis: RadialBasis, atoms: Atoms) -> np.ndarray:
    return power_spectrum(bare_framework(atoms), basis)
