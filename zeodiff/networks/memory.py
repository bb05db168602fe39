"""A memory of training systems, and the attention that tells from it which gels suit a query.

The memory holds no route. For each system it has the encoder's views of it (its *key*), its shares
of the *prototypes*, and their mean gel. A system that is only a published pair has no shares, and
its mean gel has elements but no amounts.

Every head scores each system by its likeness to the query. The first head hands out the systems'
shares, so a prototype needs a related system that used it. The others read mean gels, as a chemist
looks up what is usual for the framework and for the OSDA, and tilt the prototypes towards those:

    log π(k | query) = γ log Σₛ attention(s) share(s, k) + tilt · prototype(k) + constant

Shapes: Q queries, S systems, K prototypes, H heads, D coordinates of a gel.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from zeodiff.networks.examples import Reports
from zeodiff.networks.gel_modes import route_shares, source_shares, sums
from zeodiff.networks.layers import mlp, zeroed

EXCLUDED = -1e4  # a logit; unlike -inf, it leaves a choice when everything is excluded
_GRADED_VIEWS = 2  # an encoder's first views get a learnt metric, and the rest are unit vectors
_READ_COORDINATES = 32  # the ones that vary most; those of rare metals would only add noise
_FACTS = 5
_SAME = 0.96  # a likeness that only equal vectors reach
# These few weights have to move further than a network's, at the one learning rate.
_GAIN = 3.0
# What each head starts by liking: the framework, the OSDA, its fingerprint, the same framework and
# the same OSDA. Training moves them, but heads that start alike stay alike.
_FIRST_LIKINGS = (
    *((3, 1, 2, 1, 1), (4, 0, 0, 1, 0), (0, 2, 3, 0, 1)),
    *((2, 1, 1, 0, 0), (0, 0, 0, 4, 0), (0, 0, 0, 0, 0)),
)
# The odds of a pair's own routes against the attention's answer, if they are published and if they
# are the user's lab's. They are assumed, since training hides that pair from each example.
_PUBLISHED_ODDS, _LAB_ODDS = 1.5, 6.0
_SCALE_GAIN = 0.5  # the metric has a weight for each descriptor, and few frameworks to learn from


class Memory(nn.Module):
    keys: Tensor  # (S, the views' widths)
    mean_gel: Tensor  # (S, D), 0 where no report gives it
    is_told: Tensor  # (S, D): 1 where some report does
    facts: Tensor  # (S, _FACTS): how well each is known, and how many others repeat it
    own_odds: Tensor  # (S,): for a query that is this very system
    use_system: Tensor  # a sparse (S, K) table of shares: its rows, its columns and its entries
    use_prototype: Tensor
    use_share: Tensor

    def __init__(self) -> None:
        super().__init__()
        for name in ("keys", "mean_gel", "is_told", "facts", "own_odds", "use_share"):
            self.register_buffer(name, torch.empty(0))
        for name in ("use_system", "use_prototype"):
            self.register_buffer(name, torch.empty(0, dtype=torch.long))

    def __len__(self) -> int:
        return len(self.keys)

    def add(self, reports: Reports, gels: Tensor, prototype: Tensor, keys: Tensor) -> None:
        """Take in the systems of `reports`, whose (reports, D) `gels` are NaN where untold.

        The first reports are routes, and `prototype` has an entry for each of those.
        """
        system, shares = route_shares(reports)
        told = ~gels.isnan() * shares[:, None]
        totals = sums(system, told)
        routed = system[: len(prototype)]
        uses, use = torch.stack([routed, prototype], 1).unique(dim=0, return_inverse=True)
        use_share = sums(use, shares[: len(prototype)])
        facts = _facts(reports, system, shares, routed)
        if is_lab := len(self) > 0:  # a lab's notebook has no papers to count
            facts = self.facts[self.lacks_routes == 0].mean(0).expand_as(facts)
        new = {
            "use_system": uses[:, 0] + len(self),
            "use_prototype": uses[:, 1],
            "use_share": use_share / sums(uses[:, 0], use_share)[uses[:, 0]],
            "mean_gel": sums(system, told * gels.nan_to_num()) / totals.clamp(min=1e-9),
            "is_told": (totals > 0).float(),
            "facts": facts,
            "own_odds": torch.full((len(facts),), _LAB_ODDS if is_lab else _PUBLISHED_ODDS),
            "keys": keys,
        }
        for name, rows in new.items():
            setattr(self, name, torch.cat([self.get_buffer(name), rows]))

    @property
    def lacks_routes(self) -> Tensor:
        return self.facts[:, 0]

    def prototype_shares(self, attention: Tensor, prototypes: int) -> Tensor:
        """(Q, K), from (Q, S) weights on the systems."""
        uses = attention.T.contiguous().index_select(0, self.use_system) * self.use_share[:, None]
        return uses.new_zeros(prototypes, len(attention)).index_add(0, self.use_prototype, uses).T


def _facts(reports: Reports, system: Tensor, shares: Tensor, routed: Tensor) -> Tensor:
    """For each system: whether it lacks routes, then the logarithms of four counts, near zero.

    They count its papers, and the systems that share its framework, its OSDA and its papers.
    Attention needs the last three to keep a long series from outvoting everything else.
    """
    source_system, _, source_share = source_shares(reports)
    papers = 1 / sums(source_system, source_share**2)

    def sharing(group: Tensor) -> Tensor:
        return sums(system, shares * sums(group, shares)[group]).log()

    return torch.stack(
        [
            torch.ones(len(papers)).index_fill(0, routed, 0),
            papers.log(),
            sharing(reports.condition.framework_index) - 3,
            sharing(reports.condition.osda_index) - 1,
            sharing(reports.paper) - 1,
        ],
        dim=1,
    )


class MemoryAttention(nn.Module):
    """From a query's views to log π, the logits of the prototypes."""

    read: Tensor  # the coordinates that heads read
    centre: Tensor  # (D,): the mean gel of the systems with routes

    def __init__(self, view_widths: Sequence[int], coordinates: int, hidden: int) -> None:
        super().__init__()
        self.view_widths, graded = list(view_widths), view_widths[:_GRADED_VIEWS]
        self.reads = reads = min(_READ_COORDINATES, coordinates)
        heads, likenesses = len(_FIRST_LIKINGS), len(view_widths)
        self.log_scales = nn.ParameterList(torch.zeros(width) for width in graded)
        first = torch.tensor(_FIRST_LIKINGS)[:, : len(view_widths)] / _GAIN
        self.likings = nn.Parameter(nn.functional.pad(first, (0, likenesses - first.shape[1])))
        self.inner = nn.Parameter(torch.randn(hidden, likenesses) * 0.7 / _GAIN)
        self.inner_bias = nn.Parameter(torch.zeros(hidden, 1))
        self.outer = nn.Parameter(torch.randn(heads, hidden) * 0.1 / _GAIN)
        self.by_facts = nn.Parameter(torch.zeros(heads, _FACTS))
        self.tilt_by_head = nn.Parameter(torch.zeros(heads, 1, reads))
        self.tilt_by_views = nn.Sequential(nn.Dropout(0.3), zeroed(nn.Linear(sum(graded), reads)))
        self.null_tilt = nn.Parameter(torch.zeros(reads))
        self.gates = mlp(heads + likenesses - len(graded), 16, heads + 2)
        zeroed(self.gates[-1])
        self.register_buffer("read", torch.arange(reads))
        self.register_buffer("centre", torch.zeros(coordinates))

    def prepare(self, memory: Memory, gels: Tensor) -> None:
        """`gels` are the training routes' coordinates."""
        self.centre = memory.mean_gel[memory.lacks_routes == 0].mean(0)
        spread = gels.nan_to_num().std(0, correction=0)
        self.read = spread.argsort(descending=True, stable=True)[: self.reads]

    def _likenesses(self, queries: Tensor, keys: Tensor) -> Tensor:
        """(views, Q, S), which reach about 1 where the query and the key are equal."""
        pairs = list(
            zip(*(rows.split(self.view_widths, 1) for rows in (queries, keys)), strict=True)
        )
        features = []
        for (query, key), log_scale in zip(pairs, self.log_scales, strict=False):
            scale = (_SCALE_GAIN * log_scale).exp() / (2 * len(log_scale)) ** 0.5
            query, key = query * scale, key * scale
            squares = torch.addmm(key.square().sum(1), query, key.T, alpha=-2)
            squares = squares + query.square().sum(1, keepdim=True)
            features.append(1 - (squares.clamp(min=0) + 1e-3).sqrt())  # √ has no slope at 0
        # The cube silences the small angles' noise between unrelated vectors.
        units = [(query @ key.T).clamp(min=0) ** 3 for query, key in pairs[_GRADED_VIEWS:]]
        return torch.stack([*features, *units])

    def with_own_routes(self, logits: Tensor, queries: Tensor, memory: Memory) -> Tensor:
        """(Q, K) `logits`, mixed with the shares of any system that is the query itself."""
        is_own = self._likenesses(queries, memory.keys).amin(0) > _SAME
        own = memory.prototype_shares(is_own * memory.own_odds, logits.shape[1])
        return logits.log_softmax(1).logaddexp(own.log())

    def forward(
        self,
        queries: Tensor,
        keys: Tensor,
        memory: Memory,
        prototypes: Tensor,
        dropped: Tensor,
        hidden: Tensor,
    ) -> Tensor:
        """(Q, K). A query that is (Q, 1) `dropped` gets the unconditional model's logits.

        `hidden` (Q, S) marks the systems that each query may not see.
        """
        likeness, kept = self._likenesses(queries, keys), ~dropped
        flat = likeness.flatten(1)
        inner = nn.functional.silu(torch.addmm(_GAIN * self.inner_bias, _GAIN * self.inner, flat))
        logits = torch.addmm(_GAIN * self.likings @ flat, _GAIN * self.outer, inner)
        logits = logits.unflatten(1, likeness.shape[1:])
        logits = logits + (_GAIN * self.by_facts @ memory.facts.T)[:, None]
        offsets = torch.zeros_like(logits[:, :1])
        offsets[0] = 2 * EXCLUDED * memory.lacks_routes
        attention = (logits * kept + offsets + EXCLUDED * hidden).softmax(2)  # (H, Q, S)

        told = memory.is_told[:, self.read]
        table = torch.cat([(memory.mean_gel - self.centre)[:, self.read] * told, told], 1)
        totals, weights = (attention @ table).chunk(2, dim=2)
        readings = totals / (weights + 1e-3)  # (H, Q, reads)

        # How far to trust a head depends on how many systems it read, and on how many match.
        focus = attention.square().sum(2).log() / 3 + 1
        matches = ((likeness[_GRADED_VIEWS:] > _SAME) & ~hidden).sum(2).log1p() / 2 - 0.5
        gates = self.gates(torch.cat([focus, matches.to(focus)]).T) * kept
        of_heads, sharpness, boldness = gates.split([len(readings), 1, 1], dim=1)
        tilt = ((_GAIN / 2 * self.tilt_by_head + of_heads.T[:, :, None]) * readings).sum(0)
        graded = queries[:, : sum(self.view_widths[:_GRADED_VIEWS])]
        tilt = torch.where(dropped, self.null_tilt, tilt + 0.2 * self.tilt_by_views(graded))

        places = (prototypes - self.centre)[:, self.read]
        shares = memory.prototype_shares(attention[0], len(prototypes))
        return (
            (1 + 0.3 * sharpness).clamp(min=0.5) * (shares + 1e-20).log()
            + tilt @ places.T
            + 0.3 * boldness * places.square().sum(1)
        )
