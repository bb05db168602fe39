"""Gaussian-process regression from a system to its distribution of gels.

The energy score is a squared distance between mean embeddings of distributions, so the forecast
that scores best is a regression on those embeddings. Its answer is a weight for each known system.
"""

import hashlib
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from zeodiff.errors import InputError
from zeodiff.networks.examples import Condition

MAX_SYSTEMS = 6000  # time grows as the cube; all of ZeoSyn has about 2,300
_FIT_STEPS = 20
_EVIDENCE_WEIGHT = 10  # about the number of independent directions in an embedding
_Description = dict[str, Tensor]


def check_system_count(systems: int) -> None:
    if systems > MAX_SYSTEMS:
        raise InputError(
            f"{systems:,} pairs of framework and OSDA is over this model's limit of {MAX_SYSTEMS:,}"
        )


def _identities(names: Sequence[str]) -> Tensor:
    digests = (hashlib.sha256(name.encode()).digest() for name in names)
    return torch.tensor([int.from_bytes(digest[:7]) for digest in digests])


def _mid_ranks(rows: Tensor, known: Tensor) -> Tensor:
    """Descriptors by their rank among the known systems, with about unit variance."""
    ordered, values = known.T.sort().values.contiguous(), rows.T.contiguous()
    slack = 1e-4 * values.abs() + 1e-6
    places = torch.searchsorted(ordered, values - slack) + torch.searchsorted(
        ordered, values + slack
    )
    return (places.T / len(known) - 1) * 3**0.5


def _closeness(a: Tensor, b: Tensor, log_scales: Tensor) -> Tensor:
    a, b = (rows * log_scales.exp() / rows.shape[1] ** 0.5 for rows in (a, b))
    squared = (a**2).sum(1, keepdim=True) + (b**2).sum(1) - 2 * a @ b.T
    return torch.exp(-(squared.clamp(min=0) + 1e-4).sqrt())


def _tanimoto(a: Tensor, b: Tensor) -> Tensor:
    shared = a.float().sqrt() @ b.float().sqrt().T
    return (shared + 1e-3) / (a.sum(1, keepdim=True) + b.sum(1) - shared + 1e-3)


class SystemRegression(nn.Module):
    """The kernel sums every product of a framework kernel and an OSDA kernel.

    A framework kernel is constant, closeness of descriptors, or identity. An OSDA kernel is one of
    those or the Tanimoto similarity of fingerprints.
    """

    framework_scales: Tensor
    osda_scales: Tensor
    variances: Tensor
    noise: Tensor
    paper_concentration: Tensor  # 1 for a system from one paper, near 0 for one from many
    _KNOWN = ("framework", "osda", "fingerprint", "framework_id", "osda_id")

    def __init__(self, framework_blocks: Sequence[str], osda_blocks: Sequence[str]) -> None:
        super().__init__()
        self.framework_blocks, self.osda_blocks = list(framework_blocks), list(osda_blocks)
        fitted = ("framework_scales", "osda_scales", "variances", "noise", "paper_concentration")
        for name in (*fitted, *self._KNOWN):
            self.register_buffer(name, torch.empty(0))
        self._inverse: Tensor | None = None

    def __len__(self) -> int:
        return len(self.paper_concentration)

    def _describe(self, condition: Condition) -> _Description:
        def names(subjects: Sequence[str], index: Tensor) -> Tensor:
            return _identities(subjects).to(index.device)[index]

        return {
            "framework": torch.cat([condition.block(b) for b in self.framework_blocks], dim=1),
            "osda": torch.cat([condition.block(b) for b in self.osda_blocks], dim=1),
            "fingerprint": condition.block("osda_fingerprint").clamp(max=255).to(torch.uint8),
            "framework_id": names(condition.frameworks.names, condition.framework_index),
            "osda_id": names(condition.osdas.names, condition.osda_index),
        }

    @property
    def _known(self) -> _Description:
        return {name: self.get_buffer(name) for name in self._KNOWN}

    def add(self, systems: Condition, paper_concentration: Tensor) -> None:
        check_system_count(len(self) + len(systems))
        new = self._describe(systems) | {"paper_concentration": paper_concentration}
        for name, rows in new.items():
            old = self.get_buffer(name)
            setattr(self, name, torch.cat([old, rows]) if len(old) else rows)
        self._inverse = None

    def _fixed_parts(self, query: _Description) -> tuple[Tensor, ...]:
        known = self._known
        return (
            *(_mid_ranks(d[k], known[k]) for k in ("framework", "osda") for d in (query, known)),
            _tanimoto(query["fingerprint"], known["fingerprint"]),
            *((query[k][:, None] == known[k]).float() for k in ("framework_id", "osda_id")),
        )

    def _kernel(self, parts: tuple[Tensor, ...]) -> Tensor:
        framework, known_framework, osda, known_osda, tanimoto, same_framework, same_osda = parts
        near_framework = _closeness(framework, known_framework, self.framework_scales)
        near_osda = _closeness(osda, known_osda, self.osda_scales)
        anywhere, nearby, same = (
            v[0] + v[1] * near_osda + v[2] * tanimoto + v[3] * same_osda
            for v in self.variances.exp()
        )
        return anywhere + near_framework * nearby + same_framework * same

    def _covariance(self, parts: tuple[Tensor, ...]) -> Tensor:
        always, from_few_papers = self.noise.exp() + 0.005
        return self._kernel(parts) + torch.diag(always + from_few_papers * self.paper_concentration)

    def fit(self, distances: Tensor) -> None:
        """Maximise the marginal likelihood. `distances` are mean ones between systems' routes."""
        gram = distances.mean(0) + distances.mean(1, keepdim=True) - distances - distances.mean()
        gram = gram / gram.diag().mean().clamp(min=1e-6)
        known = self._known
        self.framework_scales = torch.full(known["framework"].shape[1:], -0.7)
        self.osda_scales = torch.full(known["osda"].shape[1:], -0.7)
        self.variances, self.noise = torch.full((3, 4), -3.0), torch.full((2,), -2.3)
        scales = [self.framework_scales, self.osda_scales]
        free = [tensor.requires_grad_() for tensor in (*scales, self.variances, self.noise)]
        optimiser, parts = torch.optim.Adam(free, 0.2, betas=(0.7, 0.9)), self._fixed_parts(known)
        for _ in range(_FIT_STEPS):
            covariance = self._covariance(parts)
            with torch.no_grad():  # the gradient with respect to the covariance, in closed form
                inverse = torch.cholesky_inverse(torch.linalg.cholesky(covariance))
                slope = (inverse - inverse @ gram @ inverse) / 2
            uneven = sum(((s - s.mean()) ** 2).sum() for s in scales)
            optimiser.zero_grad()
            (_EVIDENCE_WEIGHT * (covariance * slope).sum() + uneven).backward()
            optimiser.step()
        for tensor in free:
            tensor.requires_grad_(False).grad = None
        self._inverse = None

    def _precision(self) -> Tensor:
        """Computed on first use: it would be most of a model file."""
        if self._inverse is None or self._inverse.device != self.noise.device:
            covariance = self._covariance(self._fixed_parts(self._known))
            self._inverse = torch.cholesky_inverse(torch.linalg.cholesky(covariance))
        return self._inverse

    def forward(self, condition: Condition) -> Tensor:
        """For each row, a weight for each known system. They sum to one, and may be negative."""
        weights = self._kernel(self._fixed_parts(self._describe(condition))) @ self._precision()
        return weights + (1 - weights.sum(1, keepdim=True)) / len(self)

    def without(self, hidden: Tensor) -> Tensor:
        """Each known system's weights had the systems in its row of `hidden` been unknown.

        A row hides at least its own system. The result is exact, and needs no refit.
        """
        precision, weights = self._precision(), torch.zeros(hidden.shape)
        groups, group_of = hidden.unique(dim=0, return_inverse=True)
        for number, group in enumerate(groups):
            rows = precision[group]
            solved = -torch.linalg.solve(rows[:, group], rows)
            members = group_of == number
            weights[members] = solved[members[group]]
        shown = ~hidden
        weights *= shown
        return weights + shown * ((1 - weights.sum(1)) / shown.sum(1).clamp(min=1))[:, None]
