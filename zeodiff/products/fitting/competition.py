"""Fit the networks and the forest that choose among frameworks, and calibrate their pool."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.ensemble import ExtraTreesClassifier

from zeodiff.chemistry.framework import load_framework
from zeodiff.products.competition import Competition, forest_columns, network_logits, pooled
from zeodiff.products.features import framework_features
from zeodiff.products.fitting.corpus import paper_weights
from zeodiff.products.fitting.networks import fit_framework_network
from zeodiff.products.fitting.settings import FitSettings
from zeodiff.products.forest import LEAF, Forest
from zeodiff.products.inputs import Inputs, Scale

_POOLING_START = np.array([0.6, 0.5, -4.0])
_POOLING_BOUNDS = [(0.1, 2.0), (0.0, 2.0), (-7.0, 0.0)]


def fit_forest(
    columns: np.ndarray, made: pd.DataFrame, n_trees: int, rng: np.random.Generator
) -> Forest:
    trees = ExtraTreesClassifier(
        n_trees, max_features=0.2, min_samples_leaf=2, random_state=rng.integers(2**31)
    )
    trees.fit(columns[made.index], made["label"], made["weight"])
    parts = []
    for tree in (estimator.tree_ for estimator in trees.estimators_):
        is_leaf, shares = tree.children_right < 0, tree.value[:, 0].cumsum(axis=1)
        # Where a leaf's gels gave unlike products, the tree votes for one, drawn in proportion.
        vote = trees.classes_[(shares > rng.random((len(shares), 1)) * shares[:, -1:]).argmax(1)]
        onward = np.where(is_leaf, vote, tree.children_right - np.arange(len(vote)))
        parts.append((np.where(is_leaf, LEAF, tree.feature), tree.threshold, onward))
    column, threshold, onward = map(np.concatenate, zip(*parts, strict=True))
    return Forest(
        roots=np.cumsum([0, *(len(part[0]) for part in parts[:-1])]),
        column=column.astype(np.uint8),
        threshold=threshold.astype(np.float16),
        onward=onward.astype(np.min_scalar_type(onward.max())),
    )


def fit_pooling(logits: np.ndarray, votes: np.ndarray, made: pd.DataFrame) -> np.ndarray:
    """The powers under which the products of unseen papers are likeliest, papers counting alike."""
    weights, label = paper_weights(made["paper"], 1), made["label"].to_numpy()

    def surprise(pooling: np.ndarray) -> float:
        chances = log_softmax(pooled(logits, votes, pooling), axis=1)[np.arange(len(made)), label]
        return float(-np.average(chances, weights=weights))

    return minimize(surprise, _POOLING_START, bounds=_POOLING_BOUNDS, tol=1e-4).x


def fit_competition(
    inputs: Inputs,
    made: pd.DataFrame,
    codes: list[str],
    settings: FitSettings,
    rng: np.random.Generator,
) -> Competition:
    """Each network leaves out one `fold` of the papers, on which the pool is then calibrated."""
    described = framework_features([load_framework(code) for code in codes])
    scale, framework_scale = Scale.of(inputs.columns), Scale.of(described, 1e-3)
    columns, frameworks = scale(inputs.columns), framework_scale(described)
    for_trees, networks = forest_columns(inputs), []
    logits, votes = np.zeros((2, len(columns), len(codes)))
    for fold, held_out in made.groupby("fold"):
        rest, rows = made[made["fold"] != fold], held_out.index
        networks.append(fit_framework_network(inputs, columns, frameworks, rest, settings, rng))
        unseen = replace(inputs, group=inputs.group[rows])
        logits[rows] = network_logits(networks[-1], columns[rows], frameworks, unseen)
        forest = fit_forest(for_trees, rest, max(settings.trees // 2, 1), rng)
        votes[rows] = forest.votes(for_trees[rows], len(codes))
    pooling = fit_pooling(logits[made.index], votes[made.index], made)
    forest = fit_forest(for_trees, made, settings.trees, rng)
    return Competition(scale, framework_scale, frameworks, networks, forest, pooling)
