"""Train the networks of `products.networks`."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
import torch
from torch.nn import functional

from zeodiff.products.fitting.settings import FitSettings
from zeodiff.products.inputs import Inputs
from zeodiff.products.networks import framework_terms, plausibility

BATCH, PAIRS_IN_BATCH, DROPOUT = 192, 32, 0.3
_USUAL_GELS = 4500
_Tensors = dict[str, torch.Tensor]


def _tensor(values: np.ndarray) -> torch.Tensor:
    return torch.tensor(values, dtype=torch.float32)


def _layer(rng: np.random.Generator, n_in: int, n_out: int, gain: float = 1.0) -> np.ndarray:
    return rng.uniform(-gain, gain, (n_in, n_out)) / np.sqrt(n_in)


def _batches(made: pd.DataFrame, settings: FitSettings, rng: np.random.Generator) -> np.ndarray:
    """Rows, drawn by their weights (steps × BATCH). More gels get more steps."""
    steps = round(settings.steps * max(np.sqrt(len(made) / _USUAL_GELS), 1))
    return rng.choice(made.index, (steps, BATCH), p=made["weight"] / made["weight"].sum())


def _trained(
    start: dict[str, np.ndarray],
    loss_of: Callable[[_Tensors, np.ndarray], torch.Tensor],
    batches: np.ndarray,
    rate: float,
    weight_decay: float,
) -> dict[str, np.ndarray]:
    weights = {name: _tensor(values).requires_grad_() for name, values in start.items()}
    optimiser = torch.optim.AdamW(weights.values(), rate, weight_decay=weight_decay, fused=True)
    for step, batch in enumerate(batches, 1):
        done = step / (len(batches) + 1)
        optimiser.param_groups[0]["lr"] = rate * min(10 * done, (1 + np.cos(np.pi * done)) / 2)
        optimiser.zero_grad()
        loss_of(weights, batch).backward()
        optimiser.step()
    return {name: values.detach().numpy() for name, values in weights.items()}


def contrasts(series: Iterable[np.ndarray], outcome: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of rows from one series that gave different frameworks, and a weight for each pair."""
    pairs, weights = [np.empty((0, 2), int)], [np.empty(0)]
    for rows in series:
        first, second = np.nonzero(outcome[rows, None] != outcome[rows])
        if len(first):
            pairs.append(np.column_stack([rows[first], rows[second]]))
            # A long series counts for more than a short one, but not for all its pairs.
            weights.append(np.full(len(first), np.sqrt(min(len(rows), 12)) / len(first)))
    return np.concatenate(pairs), np.concatenate(weights)


def fit_framework_network(
    inputs: Inputs,
    columns: np.ndarray,
    frameworks: np.ndarray,
    made: pd.DataFrame,
    settings: FitSettings,
    rng: np.random.Generator,
) -> dict[str, np.ndarray]:
    """`made` is indexed by row of `inputs`, with `label`, `weight`, `paper` and `osda`.

    The loss is the cross-entropy, plus a logistic loss on pairs from one paper with one OSDA: the
    gel that gave a framework should favour it more than the gel that gave another. All that the
    two share cancels there, so it teaches the effect of the gel alone.
    """
    label = np.zeros(len(columns), int)
    label[made.index] = made["label"]
    series = (rows.to_numpy() for rows in made.groupby(["paper", "osda"]).groups.values())
    pairs, pair_weights = contrasts(series, label)
    batches = _batches(made, settings, rng)
    if n_pairs := PAIRS_IN_BATCH * bool(len(pairs)):
        drawn = rng.choice(pairs, (len(batches), n_pairs), p=pair_weights / pair_weights.sum())
        batches = np.hstack([batches, drawn[:, :, 0], drawn[:, :, 1]])

    widths = [part.shape[1] for part in (inputs.gel, inputs.osda, inputs.depth)]
    noise = np.repeat([settings.gel_noise, settings.osda_noise, 0], widths).astype(np.float32)
    described, evidence = _tensor(frameworks), _tensor(inputs.evidence)

    def loss_of(weights: _Tensors, rows: np.ndarray) -> torch.Tensor:
        gels = columns[rows] + noise * rng.standard_normal((len(rows), len(noise)), np.float32)
        kept = (rng.random((len(rows), settings.hidden), np.float32) > DROPOUT) / (1 - DROPOUT)
        suits, trust = framework_terms(weights, _tensor(gels), described, _tensor(kept), torch)
        logits = suits + torch.bmm(trust[:, None], evidence[inputs.group[rows]])[:, 0]
        loss = functional.cross_entropy(logits[:BATCH], torch.tensor(label[rows[:BATCH]]))
        if n_pairs:
            gaps = logits[BATCH : BATCH + n_pairs] - logits[BATCH + n_pairs :]
            first, second = gaps[np.arange(n_pairs), label[rows[BATCH:]].reshape(2, -1)]
            loss = loss + settings.ranking_weight * functional.softplus(second - first).mean()
        return loss + settings.own_penalty * weights["own"].square().sum()

    n_in, hidden, size, n_kinds = len(noise), settings.hidden, settings.embedding, evidence.shape[1]
    start = {
        "hidden": _layer(rng, n_in, hidden),
        "hidden_bias": np.zeros(hidden),
        "wants": _layer(rng, hidden, size, 0.2),
        "wants_directly": _layer(rng, n_in, size, 0.2),
        "wants_bias": np.zeros(size),
        "trust": _layer(rng, hidden, n_kinds, 0.2),
        "trust_bias": np.full(n_kinds, 0.25),
        "offers": _layer(rng, frameworks.shape[1], size, 0.5),
        "own": np.zeros((len(frameworks), size)),
    }
    return _trained(start, loss_of, batches, 6e-3, settings.weight_decay)


def fit_critic_network(
    published: np.ndarray,
    changed: np.ndarray,
    made: pd.DataFrame,
    settings: FitSettings,
    rng: np.random.Generator,
) -> dict[str, np.ndarray]:
    """`published` is gels × columns, and `changed` is copies × gels × columns."""
    batches = _batches(made, settings, rng)

    def loss_of(weights: _Tensors, rows: np.ndarray) -> torch.Tensor:
        gels = np.vstack([published[rows], changed[rng.integers(len(changed), size=BATCH), rows]])
        gels += 0.15 * rng.standard_normal(gels.shape, np.float32)
        odds = plausibility(weights, _tensor(gels), torch)
        return functional.softplus(torch.cat([-odds[:BATCH], odds[BATCH:]])).mean()

    sizes = {"first": (published.shape[1], 64), "second": (64, 32), "last": (32, 1)}
    start = {name: _layer(rng, *size) for name, size in sizes.items()}
    start |= {f"{name}_bias": np.zeros(size[1]) for name, size in sizes.items()}
    return _trained(start, loss_of, batches, 1.5e-2, 0.1)
