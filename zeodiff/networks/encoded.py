"""What the neural baselines have in common."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from zeodiff.networks.encoders import BaseEncoder, build_encoder
from zeodiff.networks.examples import Condition, Examples, Layout
from zeodiff.networks.generators import BaseGenerator


@dataclass(kw_only=True)
class KindCondition(Condition):
    """Systems, each with the kind of gel that a kind prior chose. Each is (systems, columns)."""

    mean: Tensor
    spread: Tensor
    present: Tensor


class KindEncoder(BaseEncoder):
    """An encoder's vector for a system, followed by the facts of its kind of gel."""

    def __init__(self, system: BaseEncoder, columns: int) -> None:
        super().__init__(system.width + 3 * columns)
        self.system = system

    def prepare(self, condition: Condition) -> None:
        self.system.prepare(condition)

    def forward(self, condition: KindCondition) -> Tensor:
        facts = condition.mean, condition.spread, condition.present
        return torch.cat([self.system(condition), *facts], dim=1)


class EncodedGenerator(BaseGenerator):
    """A generator that reads its condition through the `encoder` of the config, whichever it is.

    That lets it be the stage after a kind prior, too.
    """

    def __init__(self, layout: Layout, encoder: dict[str, Any]) -> None:
        super().__init__(layout)
        config = dict(encoder)
        reads_kinds = config.pop("reads_kinds", False)
        system = build_encoder(layout, config)
        self.encoder = KindEncoder(system, len(layout.columns)) if reads_kinds else system

    def prepare(self, examples: Examples) -> None:
        self.encoder.prepare(examples.condition)

    def contexts(self, condition: Condition, n: int) -> Tensor:
        """Each system's embedding, once for each draw: (systems, n, the encoder's width)."""
        return self.encoder(condition)[:, None].expand(-1, n, -1)


def normal(rng: torch.Generator, *shape: int) -> Tensor:
    return torch.randn(shape, generator=rng, device=rng.device)


def split_gaps(values: Tensor) -> tuple[Tensor, Tensor]:
    """The values with 0 in each gap, and a mask that is 1 where a value was reported."""
    return values.nan_to_num(0.0), (~values.isnan()).to(values.dtype)
