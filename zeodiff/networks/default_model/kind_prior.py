"""How likely each kind of gel is for a system. A kind is a mode and a set of components."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from zeodiff.networks.default_model.gel_modes import sums
from zeodiff.networks.default_model.system_regression import SystemRegression
from zeodiff.networks.examples import Condition, Examples
from zeodiff.networks.resampling import one_row_a_system

_CUES, _HIDDEN = 3, 8
_STEPS, _BATCH = 150, 48
# How often the sharpener practises on a new pairing, a new paper and a new framework.
_PRACTICE = (0.5, 0.25, 0.25)
_RULED_OUT = -40.0


def route_shares(examples: Examples) -> tuple[Tensor, Tensor]:
    """Each route's system, from 0, and share of it. A paper of n routes counts as √n."""
    system = examples.system.unique(return_inverse=True)[1]
    _, source, sizes = torch.stack([system, examples.paper], 1).unique(
        dim=0, return_inverse=True, return_counts=True
    )
    weights = sizes[source] ** -0.5
    return system, weights / sums(system, weights)[system]


def _has_osda(condition: Condition) -> Tensor:
    named = torch.tensor([name != "" for name in condition.osdas.names], device=condition.device)
    return named[condition.osda_index]


class KindPrior(nn.Module):
    """The regression weighs known systems, and a tiny network sharpens that into probabilities.

    A regression only adds evidence, and some of its weights are negative. The sharpener
    multiplies instead: a kind needs both a related system that used it and a place near the
    forecast. It is fitted to the energy score of systems that the regression did not see.
    """

    mode: Tensor  # of each kind
    present: Tensor  # likewise
    mode_distances: Tensor
    # A use says that a share of one known system's routes is of one kind.
    use_system: Tensor
    use_kind: Tensor
    use_share: Tensor
    use_has_osda: Tensor
    sharpener: Tensor  # a buffer, since the denoiser's optimiser has no business with it

    def __init__(
        self, columns: int, framework_blocks: Sequence[str], osda_blocks: Sequence[str]
    ) -> None:
        super().__init__()
        self.regression = SystemRegression(framework_blocks, osda_blocks)
        for name in ("mode", "use_system", "use_kind"):
            self.register_buffer(name, torch.empty(0, dtype=torch.long))
        self.register_buffer("present", torch.empty(0, columns, dtype=torch.bool))
        self.register_buffer("use_has_osda", torch.empty(0, dtype=torch.bool))
        for name in ("use_share", "mode_distances", "sharpener"):
            self.register_buffer(name, torch.empty(0))

    def add(self, examples: Examples, mode: Tensor, present: Tensor) -> None:
        """Take in systems, given each route's mode and components."""
        system, shares = route_shares(examples)
        kinds, kind = torch.cat([mode[:, None], present], 1).unique(dim=0, return_inverse=True)
        uses, use = torch.stack([system, kind], 1).unique(dim=0, return_inverse=True)
        systems, _ = one_row_a_system(examples)
        new = {
            "mode": kinds[:, 0],
            "present": kinds[:, 1:].bool(),
            "use_system": uses[:, 0] + len(self.regression),
            "use_kind": uses[:, 1] + len(self.mode),
            "use_share": sums(use, shares),
            "use_has_osda": _has_osda(systems)[uses[:, 0]],
        }
        # Routes added later are a lab's own, so they are not discounted as one paper's habits.
        concentration = (_paper_shares(examples) ** 2).sum(1) * (len(self.regression) == 0)
        self.regression.add(systems, concentration)
        for name, rows in new.items():
            setattr(self, name, torch.cat([self.get_buffer(name), rows]))

    def _mode_shares(self) -> Tensor:
        """A row for each known system."""
        shares = self.use_share.new_zeros(len(self.regression), len(self.mode_distances))
        places = (self.use_system, self.mode[self.use_kind])
        return shares.index_put(places, self.use_share, accumulate=True)

    def use_probabilities(self, weights: Tensor, reach: Tensor, allowed: Tensor) -> Tensor:
        """`reach` is the mean distance from each known system's routes to each mode."""
        use_mode, usual = self.mode[self.use_kind], reach.mean(0)
        nearness = weights @ reach - usual
        cues = torch.broadcast_tensors(
            (100 * weights).asinh()[:, self.use_system],
            5 * (nearness - nearness.mean(1, keepdim=True))[:, use_mode],
            5 * (usual - usual.mean())[use_mode],
        )
        direct, bias, outer, inner = self.sharpener.split(
            [_CUES, _HIDDEN, _HIDDEN, _CUES * _HIDDEN]
        )
        stacked = torch.stack(cues, dim=-1)
        hidden = nn.functional.silu(stacked @ inner.view(_CUES, _HIDDEN) + bias)
        logits = stacked @ direct + hidden @ outer + self.use_share.log()
        logits = (logits - logits.amax(1, keepdim=True).detach()).clamp(min=_RULED_OUT)
        allowed = allowed | ~allowed.any(1, keepdim=True)
        return logits.masked_fill(~allowed, -torch.inf).softmax(1)

    def fit(self, examples: Examples, mode_distances: Tensor) -> None:
        """Fit to the examples of the one `add` so far."""
        self.mode_distances = mode_distances
        shares = self._mode_shares()
        reach = shares @ mode_distances
        self.regression.fit(reach @ shares.T)

        papers, frameworks = _paper_shares(examples), self.regression.get_buffer("framework_id")
        itself = torch.eye(len(shares), dtype=torch.bool)
        cases = [itself, (papers > 0).float() @ papers.T > 0.5, frameworks[:, None] == frameworks]
        hidden = torch.cat(cases)
        weights = torch.cat([self.regression.without(case) for case in cases])
        has_osda = sums(self.use_system, self.use_has_osda.float()) > 0
        practice = torch.tensor(_PRACTICE).repeat_interleave(len(shares))

        rng = torch.Generator().manual_seed(0)
        self.sharpener = torch.randn(_CUES + (2 + _CUES) * _HIDDEN, generator=rng) * 0.3
        self.sharpener[:_CUES] = torch.tensor([1.0, -0.5, 0.0])
        optimiser = torch.optim.AdamW([self.sharpener.requires_grad_()], weight_decay=0.02)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.05, total_steps=_STEPS)
        for _ in range(_STEPS):
            rows = torch.multinomial(practice, _BATCH, replacement=True, generator=rng)
            system = rows % len(shares)
            allowed = ~hidden[rows][:, self.use_system]
            allowed &= self.use_has_osda == has_osda[system, None]
            uses = self.use_probabilities(weights[rows], reach, allowed)
            forecast = sums(self.mode[self.use_kind], uses.T).T
            energy = (forecast * (reach[system] - forecast @ mode_distances / 2)).sum(1)
            optimiser.zero_grad()
            energy.mean().backward()
            optimiser.step()
            schedule.step()
        self.sharpener = self.sharpener.detach()

    def forward(self, condition: Condition, w: float = 0.0) -> Tensor:
        """Probabilities of the kinds, guided away from their frequencies in training by `w`."""
        reach = self._mode_shares() @ self.mode_distances
        allowed = self.use_has_osda == _has_osda(condition)[:, None]
        uses = self.use_probabilities(self.regression(condition), reach, allowed)
        kinds = sums(self.use_kind, uses.T).T
        if w == 0:
            return kinds
        logits = (1 + w) * kinds.log() - w * sums(self.use_kind, self.use_share).log()
        return logits.masked_fill(kinds == 0, -torch.inf).softmax(1)


def _paper_shares(examples: Examples) -> Tensor:
    """For each system, the share of it that each paper supplies."""
    system, shares = route_shares(examples)
    paper = examples.paper.unique(return_inverse=True)[1]
    table = torch.zeros(int(system.max()) + 1, int(paper.max()) + 1)
    return table.index_put((system, paper), shares, accumulate=True)
