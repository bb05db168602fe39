"""How well known frameworks are told from hypothetical ones, by which features, and by chance."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score, confusion_matrix, roc_curve

from zeodiff.evaluation.auc import auc
from zeodiff.screening.fitting.corpus import HYPOTHETICAL, KNOWN, Corpus, split
from zeodiff.screening.fitting.descriptors import (
    DISTANCES,
    ENERGY_VOLUME,
    SPECTRA,
    knock_outs,
    soap_features,
)
from zeodiff.screening.fitting.estimators import Classifier, fit_svm
from zeodiff.screening.fitting.intervals import with_interval
from zeodiff.screening.fitting.settings import FitSettings

CLASSICAL = "classical"


@dataclass(frozen=True)
class _Features:
    spectrum: str
    cutoff_a: float
    correlations: str
    values: np.ndarray


def compare_classifiers(corpus: Corpus, settings: FitSettings) -> dict[str, pd.DataFrame]:
    """Every knock-out model and classical baseline, on the true labels and on random ones."""
    found: dict[str, list[pd.DataFrame]] = {"confusion": [], "roc": [], "decisions": []}
    summary = []
    for features in _feature_sets(corpus, settings):
        name = {key: getattr(features, key) for key in ("spectrum", "cutoff_a", "correlations")}
        row = dict(name)
        for task, labels, usable in _tasks(corpus, settings):
            train, test = (usable[corpus.column("split")[usable] == s] for s in ("train", "test"))
            svm = fit_svm(
                features.values[train],
                labels[train],
                settings.svm_penalties,
                settings.seed,
                by_column=features.spectrum == CLASSICAL,
            )
            predicted = svm.predict(features.values[test])
            found["confusion"].append(
                _confusion(svm, labels[test], predicted).assign(task=task, **name)
            )
            row[f"{task}_penalty"] = svm.penalty
            row[f"{task}_balanced_accuracy"] = balanced_accuracy_score(labels[test], predicted)
            if not task.endswith("two_class"):
                continue
            scores, positive = svm.decision(features.values[test]), labels[test] == svm.classes[1]
            row |= with_interval(
                f"{task}_auc", auc, (scores[positive], scores[~positive]), settings
            )
            if task == "two_class":
                false_rate, true_rate, _ = roc_curve(positive, scores)
                curve = {"false_positive_rate": false_rate, "true_positive_rate": true_rate}
                found["roc"].append(pd.DataFrame(name | curve))
                decisions = {"id": corpus.column("id")[test], "set": labels[test], "score": scores}
                found["decisions"].append(pd.DataFrame(name | decisions))
        summary.append(row)
    tables = {name: pd.concat(parts, ignore_index=True) for name, parts in found.items()}
    return tables | {"classifiers": pd.DataFrame(summary)}


def repeat_splits(corpus: Corpus, settings: FitSettings) -> pd.DataFrame:
    """The ranker's own classifier on further splits, each also with its labels shuffled."""
    rows = corpus.rows(KNOWN, HYPOTHETICAL)
    spectra = soap_features(corpus.blocks, settings.soap.cutoff_a)[rows]
    is_known = corpus.column("set")[rows] == KNOWN
    repeats = []
    for seed in range(settings.seed + 1, settings.seed + 1 + settings.repeats):
        train = split(corpus.table, settings, seed)[rows] == "train"
        shuffled = np.random.default_rng(seed).permutation(is_known)
        row: dict[str, float] = {"seed": seed}
        for name, labels in (("auc", is_known), ("shuffled_auc", shuffled)):
            svm = fit_svm(spectra[train], labels[train], settings.svm_penalties, seed)
            scores = svm.decision(spectra)
            row[name] = float(auc(scores[~train & labels], scores[~train & ~labels]))
        repeats.append(row)
    return pd.DataFrame(repeats, columns=["seed", "auc", "shuffled_auc"])


def _feature_sets(corpus: Corpus, settings: FitSettings) -> Iterator[_Features]:
    for cutoff_a in settings.cutoffs_a:
        for spectrum in SPECTRA:
            for parts in knock_outs(spectrum):
                values = soap_features(corpus.blocks, cutoff_a, spectrum, parts)
                yield _Features(spectrum, cutoff_a, "+".join(parts), values)
    for name in (ENERGY_VOLUME, DISTANCES):
        yield _Features(CLASSICAL, np.nan, name, corpus.blocks[name])


def _tasks(corpus: Corpus, settings: FitSettings) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each task's name, the labels of all rows, and the rows that take part."""
    rows, houses = corpus.rows(KNOWN, HYPOTHETICAL), corpus.column("house")
    yield "two_class", corpus.column("set"), rows
    yield "four_class", houses, rows[houses[rows] != ""]
    rng, hypothetical = np.random.default_rng(settings.seed), corpus.rows(HYPOTHETICAL)
    for task, count in (("random_two_class", 2), ("random_four_class", 4)):
        labels = np.zeros(len(houses), int)
        labels[hypothetical] = rng.permutation(len(hypothetical)) % count + 1
        yield task, labels, hypothetical


def _confusion(svm: Classifier, true: np.ndarray, predicted: np.ndarray) -> pd.DataFrame:
    names = svm.classes.astype(str)
    cells = pd.MultiIndex.from_product([names, names], names=["true", "predicted"])
    counts = confusion_matrix(true, predicted, labels=svm.classes)
    return pd.DataFrame({"count": counts.ravel()}, cells).reset_index()
