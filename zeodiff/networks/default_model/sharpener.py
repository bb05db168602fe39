"""The tiny network that turns the regression's weights into log-probabilities.

A regression only adds evidence, and some of its weights are negative. Adding logarithms multiplies
instead, so a kind of gel needs both a related system that used it and a place near the forecast.

    logit = features · direct + SiLU(features · inner + bias) · outer

The parameters are one flat vector, in the order direct, bias, outer, inner.
"""

import torch
from torch import Tensor, nn

_FEATURES, _HIDDEN = 3, 8
_SIZES = [_FEATURES, _HIDDEN, _HIDDEN, _FEATURES * _HIDDEN]
_FIRST_SPREAD = 0.3
_FIRST_DIRECT = (1.0, -0.5, 0.0)  # favour heavy systems, and modes near the forecast
# These bring the features to about one. Above 0.01, a weight counts by its logarithm.
_WEIGHT_GAIN, _DISTANCE_GAIN = 100, 5


def first_parameters(rng: torch.Generator) -> Tensor:
    parameters = torch.randn(sum(_SIZES), generator=rng) * _FIRST_SPREAD
    parameters[:_FEATURES] = torch.tensor(_FIRST_DIRECT)
    return parameters


def sharpened_logits(
    parameters: Tensor, weights: Tensor, distances: Tensor, system: Tensor, mode: Tensor
) -> Tensor:
    """(Q, N) logits for N pairs of a known `system` and a `mode`.

    `weights` (Q, S) are the regression's. `distances` (S, M) are the mean distances from each known
    system's routes to each mode. A pair's three features are its system's weight, how much farther
    its mode is from this forecast than from the average system, and how remote that mode is anyway.
    """
    from_average = distances.mean(0)  # (M,)
    farther = weights @ distances - from_average  # (Q, M)
    features = torch.stack(
        torch.broadcast_tensors(
            (_WEIGHT_GAIN * weights).asinh()[:, system],
            _DISTANCE_GAIN * (farther - farther.mean(1, keepdim=True))[:, mode],
            _DISTANCE_GAIN * (from_average - from_average.mean())[mode],
        ),
        dim=-1,
    )  # (Q, N, 3)
    direct, bias, outer, inner = parameters.split(_SIZES)
    hidden = nn.functional.silu(features @ inner.view(_FEATURES, _HIDDEN) + bias)
    return features @ direct + hidden @ outer
