"""The default model: guided diffusion of a whole gel, by a denoiser that attends to a memory.

A gel's *coordinates* say, for each column, whether it is present and how much there is. A
*prototype* is a mode of similar routes with a set of components: a Gaussian in those coordinates.
The denoiser weighs each prototype by the query (see `memory`) and by the noisy gel, which gives the
exact posterior mean of that mixture, and a network corrects what the mixture misses. All of it is
trained by the denoising loss alone.

Shapes: Q queries, K prototypes, C columns, and 2C coordinates.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from zeodiff.absent import ABSENT
from zeodiff.errors import InputError
from zeodiff.networks.diffusion import (
    Diffusion,
    Guidance,
    StepCount,
    build_denoiser,
    check_guidance,
    guided,
)
from zeodiff.networks.encoders import build_encoder
from zeodiff.networks.examples import Condition, Examples, Layout, Reports
from zeodiff.networks.gel_modes import GelModes, Kinds, route_shares, source_shares
from zeodiff.networks.generators import BaseGenerator
from zeodiff.networks.layers import DropShare
from zeodiff.networks.memory import EXCLUDED, Memory, MemoryAttention
from zeodiff.networks.resampling import one_row_a_system

_PRESENT = 0.5  # a component's first coordinate; it is minus this if the gel lacks it
# An amount's coordinate is its normal score times this and the share of gels that have it. So, as
# in the energy score, the water counts for more than the amount of a rare dopant.
_AMOUNT_SCALE, _LEAST_SHARE = 0.5, 0.3
# Each example is noised once in each range of log σ. Components are settled in the higher two.
_LOG_NOISE_EDGES = (-2.2, -1.0, -0.3, 0.5)
_VALIDATION_STEPS = 8
_DRAWS_AT_ONCE = {"cpu": 2**10, "cuda": 2**16}  # what fits a cache, and what fills a GPU
# For training only, so no model file has them.
_TRAINING_TENSORS = (
    *("report_system", "report_paper", "pair_gels", "pair_chances"),
    *("system_paper", "system_framework"),
)


class Generator(BaseGenerator):
    """`p_pair` is the share of examples that are published pairs, whose amounts are missing.

    An example never sees its own system in the memory. With the chance `p_new_lab` the systems of
    its paper are hidden too, and with `p_new_framework` also those of its framework.
    """

    sampling_settings = ("w", "steps")
    codecs = ("gel",)

    mode: Tensor  # (K,): each prototype's mode
    present: Tensor  # (K, C): each prototype's components
    amount_scales: Tensor  # (C,)
    report_system: Tensor  # for each route, and then each published pair: its place in the memory
    report_paper: Tensor
    pair_gels: Tensor
    pair_chances: Tensor
    system_paper: Tensor  # the paper that supplies most of each system, or -1 if none does
    system_framework: Tensor
    noise_edges: Tensor

    def __init__(
        self,
        layout: Layout,
        encoder: dict[str, Any],
        denoiser: dict[str, Any],
        attention_width: PositiveInt,
        routes_per_mode: PositiveInt,
        w: Guidance,
        p_uncond: DropShare,
        p_pair: DropShare,
        p_new_lab: DropShare,
        p_new_framework: DropShare,
        steps: StepCount,
    ) -> None:
        super().__init__(layout)
        columns = len(layout.columns)
        self.w, self.steps, self.p_uncond, self.p_pair = w, steps, p_uncond, p_pair
        self.routes_per_mode, self.osda_column = routes_per_mode, layout.columns.index("SDA")
        self.p_new_lab, self.p_new_framework = p_new_lab, p_new_framework
        self.process = Diffusion()
        self.encoder = build_encoder(layout, encoder).for_views()
        self.modes, self.memory = GelModes(columns), Memory()
        self.attention = MemoryAttention(self.encoder.view_widths, 2 * columns, attention_width)
        self.log_widths = nn.Parameter(torch.zeros(columns))
        self.denoiser = build_denoiser(columns=2 * columns, context=2 * columns, **denoiser)
        self.correction_gains = nn.Parameter(torch.zeros(2 * columns))
        self.register_buffer("mode", torch.empty(0, dtype=torch.long))
        self.register_buffer("present", torch.empty(0, columns, dtype=torch.bool))
        self.register_buffer("amount_scales", torch.ones(columns))
        for name in _TRAINING_TENSORS:
            self.register_buffer(name, torch.empty(0), persistent=False)
        self.register_buffer("noise_edges", torch.tensor(_LOG_NOISE_EDGES), persistent=False)
        self._newest: Condition | None = None  # the systems whose keys follow a learning encoder

    @classmethod
    def reads_pairs(cls, settings: Mapping[str, Any]) -> bool:
        return True

    def check_settings(self) -> None:
        check_guidance(self.w, self.p_uncond)

    # The memory

    def prepare(self, examples: Examples) -> None:
        shares = (examples.values != ABSENT).float().mean(0)
        self.amount_scales = _AMOUNT_SCALE * shares.clamp(min=_LEAST_SHARE)
        self.encoder.prepare(examples.reported().condition)
        self.extend(examples)
        self.attention.prepare(self.memory, self._coordinates(examples.values))

    def extend(self, examples: Examples) -> None:
        reports, routes, old_systems = examples.reported(), len(examples), len(self.memory)
        present, mode = (
            examples.values != ABSENT,
            self.modes.add_routes(examples, self.routes_per_mode),
        )
        kinds, kind = torch.cat([mode[:, None], present], 1).unique(dim=0, return_inverse=True)
        prototype = kind + len(self.mode)
        self.mode = torch.cat([self.mode, kinds[:, 0]])
        self.present = torch.cat([self.present, kinds[:, 1:].bool()])

        elements = _PRESENT * (2.0 * reports.present[routes:] - 1)
        elements = elements.masked_fill(~reports.told, torch.nan)
        self.pair_gels = torch.cat([elements, torch.full_like(elements, torch.nan)], 1)
        # Its prototype stands for each route, or the mean gel of a lone one would be that route.
        is_unreported = self._coordinates(examples.values).isnan()
        stand_ins = self._prototypes()[prototype].masked_fill(is_unreported, torch.nan)
        gels = torch.cat([stand_ins, self.pair_gels])
        systems, system = one_row_a_system(reports)
        self.memory.add(reports, gels, prototype, self._settled_views(systems))
        self._newest = None if self.encoder.is_fixed else systems

        shares, framework = route_shares(reports)[1], systems.framework_index
        self.report_system, self.report_paper = system + old_systems, reports.paper
        self.pair_chances = shares[routes:]
        unknown = torch.full((old_systems,), -1)
        self.system_paper = torch.cat([unknown, _main_papers(reports)])
        self.system_framework = torch.cat([unknown, framework])

    def _views(self, condition: Condition) -> Tensor:
        return torch.cat(self.encoder.views(condition), dim=1)

    @torch.no_grad()
    def _settled_views(self, condition: Condition) -> Tensor:
        """Without dropout."""
        was_training = self.encoder.training
        self.encoder.eval()
        views = self._views(condition)
        self.encoder.train(was_training)
        return views

    def _newest_systems(self) -> Condition:
        if self._newest is None:
            raise InputError("to train this encoder further, resume its run by ckpt_path")
        keys = self.memory.keys
        self._newest = self._newest.to(keys.device).cast(keys.dtype)
        return self._newest

    def refresh(self) -> None:
        if self._newest is not None:
            self.memory.keys[-len(self._newest) :] = self._settled_views(self._newest_systems())

    # The denoiser

    def _coordinates(self, levels: Tensor) -> Tensor:
        """From the codec's numbers. An unreported amount stays NaN."""
        present = levels != ABSENT
        amounts = torch.where(present, levels, 0) * self.amount_scales
        return torch.cat([_PRESENT * (2 * present.to(amounts) - 1), amounts], dim=-1)

    def _prototypes(self) -> Tensor:
        """(K, 2C): their means."""
        return self._coordinates(self.modes.mean[self.mode].masked_fill(~self.present, ABSENT))

    def _of_same_route(self, has_osda: Tensor) -> Tensor:
        """(Q, K) logits that keep gels with an OSDA for queries with one, and the reverse."""
        return EXCLUDED * (has_osda[:, None] != self.present[:, self.osda_column])

    def _denoised(
        self, noisy: Tensor, sigma: Tensor, logits: Tensor, told: Tensor | None = None, w: float = 0
    ) -> Tensor:
        """The clean gels behind (levels, rows, 2C) `noisy` = clean + σ ε, for (levels, 1, 1) σ.

        `logits` (1 or 2, Q, K) are conditional and then, for guidance, unconditional. Each query
        has as many consecutive rows. Coordinates that are not `told` say nothing.
        """
        means, columns = self._prototypes(), self.present.shape[1]
        spreads = self.modes.spread[self.mode] * self.present * self.amount_scales
        precisions = 1 / ((spreads * self.log_widths.exp()).square() + sigma**2)  # (levels, K, C)
        pulls = means[:, columns:] * precisions
        # A Gaussian's log density is linear in x and x², so one product gives every prototype's.
        table = torch.cat([means[:, :columns] / sigma**2, pulls, precisions], dim=2)
        constants = (precisions.log() - means[:, columns:] * pulls) / 2
        seen = noisy if told is None else noisy * told
        amounts = seen[..., columns:]
        fits = torch.cat([seen, -amounts.square() / 2], dim=2) @ table.mT
        if told is None:
            logits = logits + constants.sum(2)
        else:
            fits = fits + told[:, columns:] @ constants.mT
        fits = fits.unflatten(1, (logits.shape[1], -1))
        posterior = (fits + logits[0, :, None]).softmax(3)
        if w != 0:
            posterior = guided(posterior, (fits + logits[1, :, None]).softmax(3), w)
        presence, pull, precision = (sigma**2 * (posterior.flatten(1, 2) @ table)).chunk(3, dim=2)
        estimate = torch.cat([presence, amounts * (1 - precision) + pull], dim=2)

        length = (sigma**2 + _PRESENT**2).sqrt()
        time = (sigma.log() / 8 + 0.5).clamp(0, 0.6)
        correction = self.denoiser(seen / length, time.flatten(), estimate / _PRESENT)
        return estimate + self.correction_gains * sigma / length * correction

    def loss(self, batch: Examples) -> Tensor:
        with torch.autocast(batch.values.device.type, enabled=False):  # 1/σ² needs every digit
            return self._loss(batch)

    def _loss(self, batch: Examples) -> Tensor:
        clean, report = self._coordinates(batch.values.to(self.amount_scales)), batch.row
        if len(self.pair_gels) and (count := round(len(batch) * self.p_pair / (1 - self.p_pair))):
            edges = self.pair_chances.cumsum(0)
            pairs = torch.searchsorted(edges[:-1], edges[-1] * edges.new_empty(count).uniform_())
            clean = torch.cat([clean, self.pair_gels[pairs]])
            report = torch.cat([report, pairs + len(self.report_system) - len(self.pair_gels)])
        keys, system = self.memory.keys, self.report_system[report]
        if not self.encoder.is_fixed:
            newest = self._views(self._newest_systems())
            keys = torch.cat([keys[: -len(newest)], newest])

        case, dropping = torch.rand_like(clean[:, :2]).split(1, dim=1)
        paper, framework = case < self.p_new_lab + self.p_new_framework, case < self.p_new_framework
        hidden = system[:, None] == torch.arange(len(keys), device=keys.device)
        hidden |= paper & (self.report_paper[report, None] == self.system_paper)
        hidden |= framework & (self.system_framework[system, None] == self.system_framework)
        dropped = dropping < self.p_uncond
        logits = self.attention(
            keys[system], keys, self.memory, self._prototypes(), dropped, hidden
        )
        logits = logits + self._of_same_route(clean[:, self.osda_column].nan_to_num(1.0) > 0)

        told, clean = (~clean.isnan()).to(clean), clean.nan_to_num()
        low, high = self.noise_edges[:-1], self.noise_edges[1:]
        sigma = low.lerp(high, torch.rand_like(low)).exp()[:, None, None]
        noisy = clean + sigma * torch.randn_like(clean.expand(len(sigma), -1, -1))
        errors = (self._denoised(noisy, sigma, logits[None], told) - clean).square() * told
        return errors.sum(2).mean()

    # Sampling

    def _logits(self, condition: Condition) -> Tensor:
        """(2, Q, K): the prototypes' logits with the query, and without."""
        queries, keys = self._views(condition).repeat(2, 1), self.memory.keys
        dropped = torch.arange(len(queries), device=keys.device)[:, None] >= len(condition)
        hidden = dropped.new_zeros(len(queries), len(keys))
        logits = self.attention(queries, keys, self.memory, self._prototypes(), dropped, hidden)
        logits = logits.unflatten(0, (2, -1)) + self._of_same_route(condition.has_osda)
        with_query = self.attention.with_own_routes(
            logits[0], queries[: len(condition)], self.memory
        )
        return torch.stack([with_query, logits[1]])

    def _diffused(
        self,
        logits: Tensor,
        n: int,
        rngs: Sequence[torch.Generator],
        w: float,
        steps: int,
        given: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """n draws for each query of `logits`: the prototype with their components, and amounts.

        The coordinates in `given` that are not NaN are held throughout.
        """
        columns = self.present.shape[1]
        signals, noises = self.process.signal, self.process.noise

        def denoise(scaled: Tensor, step: int) -> Tensor:
            sigma = scaled.new_full((1, 1, 1), noises[step] / signals[step])
            clean = self._denoised(scaled[None] / float(signals[step]), sigma, logits, w=w)[0]
            return clean if given is None else torch.where(given.isnan(), clean, given)

        clean = self.process.sample(denoise, (logits.shape[1] * n, 2 * columns), steps, *rngs)
        # Ending on a set of components that some gel has had keeps every draw one that can exist.
        overlap = (clean[:, :columns] @ self._prototypes()[:, :columns].T).unflatten(0, (-1, n))
        barred = logits[0] < logits[0].amax(1, keepdim=True) + EXCLUDED / 2
        nearest = overlap.masked_fill(barred[:, None], -torch.inf).argmax(2).flatten()
        return nearest, self.modes.held_in_range(clean[:, columns:] / self.amount_scales)

    def _sample(
        self, condition: Condition, n: int, rngs: Sequence[torch.Generator], w: float, steps: int
    ) -> Tensor:
        """With one of `rngs` for all of the queries, or one for each."""
        logits = self._logits(condition)
        at_once, parts = math.ceil(_DRAWS_AT_ONCE.get(logits.device.type, 2**10) / n), []
        for start in range(0, len(condition), at_once):
            own = slice(start, start + at_once)
            streams = rngs if len(rngs) == 1 else rngs[own]
            nearest, amounts = self._diffused(logits[:, own], n, streams, w, steps)
            parts.append(amounts.masked_fill(~self.present[nearest], ABSENT))
        return torch.cat(parts).unflatten(0, (-1, n))

    def draw(self, condition: Condition, n: int, rng: torch.Generator) -> Tensor:
        return self._sample(condition, n, [rng], self.w, self.steps)

    def draw_each(self, condition: Condition, n: int, rngs: Sequence[torch.Generator]) -> Tensor:
        return self._sample(condition, n, rngs, self.w, self.steps)

    def draw_for_validation(self, condition: Condition, n: int, rng: torch.Generator) -> Tensor:
        return self._sample(condition, n, [rng], 0.0, _VALIDATION_STEPS)

    # Sampling under constraints, for one system

    def kinds(self, condition: Condition) -> Kinds:
        logits = self._logits(condition)[:, 0].double().log_softmax(1)
        chances = guided(logits[0], logits[1].clamp(min=-30), self.w).softmax(0)
        return Kinds(self.mode, self.present, chances)

    def draw_among(
        self, condition: Condition, n: int, rng: torch.Generator, weights: Tensor, present: Tensor
    ) -> Tensor:
        """Draws with each prototype's chance times its weight, and its row of `present`."""
        logits = self._logits(condition) + weights.log().clamp(min=EXCLUDED).float()
        nearest, amounts = self._diffused(logits, n, [rng], self.w, self.steps)
        return amounts.masked_fill(~present[nearest], ABSENT)

    def complete(
        self, condition: Condition, kind: Tensor, given: Tensor, rng: torch.Generator
    ) -> Tensor:
        """Draw the NaNs of `given`, conditional on its other values and on each row's prototype."""
        logits = torch.full((1, len(kind), len(self.mode)), -torch.inf, device=kind.device)
        logits.scatter_(2, kind[None, :, None], 0.0)
        _, amounts = self._diffused(logits, 1, [rng], 0.0, self.steps, self._coordinates(given))
        return torch.where(given.isnan(), amounts, given)


def _main_papers(reports: Reports) -> Tensor:
    system, paper, share = source_shares(reports)
    is_main = share > 0.5
    return torch.full((int(system.max()) + 1,), -1).index_put((system[is_main],), paper[is_main])
