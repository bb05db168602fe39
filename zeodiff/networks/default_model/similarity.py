"""The similarities between frameworks, and between OSDAs, of which the kernel is built.

Shapes: Q queries, S known systems, D descriptors, B fingerprint bits.
"""

import hashlib
from collections.abc import Sequence

import torch
from torch import Tensor

# Descriptors this close are one value that was computed twice.
_TIE_RELATIVE, _TIE_ABSOLUTE = 1e-4, 1e-6
_ROOT_SMOOTHING = 1e-4  # a square root has an infinite gradient at zero
_EMPTY_FINGERPRINT = 1e-3  # makes "no OSDA" fully similar to itself, and not 0/0


def name_hashes(names: Sequence[str]) -> Tensor:
    """An integer for each name, because a model file stores only arrays."""
    digests = (hashlib.sha256(name.encode()).digest() for name in names)
    return torch.tensor([int.from_bytes(digest[:7]) for digest in digests])


def rank_scores(rows: Tensor, known: Tensor) -> Tensor:
    """(Q, D) descriptors as mid-ranks among the (S, D) known ones, so that outliers do no harm.

    The ranks are spread evenly from -√3 to √3, which gives them a variance of one.
    """
    ordered, values = known.T.sort().values.contiguous(), rows.T.contiguous()
    tie = _TIE_RELATIVE * values.abs() + _TIE_ABSOLUTE
    below, not_above = (torch.searchsorted(ordered, edge) for edge in (values - tie, values + tie))
    return ((below + not_above).T / len(known) - 1) * 3**0.5


def exponential_kernel(a: Tensor, b: Tensor, log_scales: Tensor) -> Tensor:
    """exp(-‖(a - b) · scales‖ / √D) for (Q, D) and (S, D) rows, as (Q, S)."""
    a, b = (rows * log_scales.exp() / rows.shape[1] ** 0.5 for rows in (a, b))
    squared = (a**2).sum(1, keepdim=True) + (b**2).sum(1) - 2 * a @ b.T
    return torch.exp(-(squared.clamp(min=0) + _ROOT_SMOOTHING).sqrt())


def tanimoto(a: Tensor, b: Tensor) -> Tensor:
    """The Tanimoto similarity of (Q, B) and (S, B) counts, as (Q, S).

    Two molecules share Σ √(ab), which unlike Σ min(a, b) is one matrix product.
    """
    shared = a.float().sqrt() @ b.float().sqrt().T
    either = a.sum(1, keepdim=True) + b.sum(1) - shared
    return (shared + _EMPTY_FINGERPRINT) / (either + _EMPTY_FINGERPRINT)
