"""Which framework forms, given that one does: the networks and the forest, pooled."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from zeodiff.products.forest import Forest
from zeodiff.products.inputs import Inputs, Scale
from zeodiff.products.networks import Weights, framework_terms


def network_logits(
    weights: Weights, columns: np.ndarray, frameworks: np.ndarray, inputs: Inputs
) -> np.ndarray:
    """Gels × frameworks. Those that the fit lacked are known by their descriptors alone."""
    n_new = len(frameworks) - len(weights["own"])
    padded = {**weights, "own": np.pad(weights["own"], ((0, n_new), (0, 0)))}
    logits, trust = framework_terms(padded, columns, frameworks)
    for group, evidence in enumerate(inputs.evidence):
        rows = inputs.group == group
        logits[rows] += trust[rows] @ evidence
    return logits


def pooled(logits: np.ndarray, votes: np.ndarray, pooling: np.ndarray) -> np.ndarray:
    """Logits from the networks' and the forest's opinions, each to its fitted power.

    The forest never votes for a framework that it has not seen. `floor` stops that being a veto.
    """
    network_power, forest_power, log_floor = pooling
    return network_power * logits + forest_power * np.log(votes + np.exp(log_floor))


def forest_columns(inputs: Inputs) -> np.ndarray:
    return np.column_stack([inputs.gel, inputs.osda]).astype(np.float32)


@dataclass(frozen=True)
class Competition:
    """`frameworks` holds the descriptors of the model's codes, after `framework_scale`."""

    scale: Scale
    framework_scale: Scale
    frameworks: np.ndarray
    networks: list[dict[str, np.ndarray]]
    forest: Forest
    pooling: np.ndarray

    def shares(self, inputs: Inputs, new_frameworks: np.ndarray) -> np.ndarray:
        """Gels × frameworks: the model's codes, and then those with these raw descriptors."""
        new = self.framework_scale(new_frameworks.reshape(-1, self.frameworks.shape[1]))
        frameworks, columns = np.vstack([self.frameworks, new]), self.scale(inputs.columns)
        each = [network_logits(weights, columns, frameworks, inputs) for weights in self.networks]
        votes = self.forest.votes(forest_columns(inputs), len(frameworks))
        return softmax(pooled(np.mean(each, axis=0), votes, self.pooling), axis=1)
