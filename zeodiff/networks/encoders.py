"""One vector for a system: a framework encoder and an OSDA encoder, fused."""

from collections.abc import Sequence
from typing import Any

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from zeodiff.networks.examples import Condition, Layout, Subjects
from zeodiff.networks.layers import DropShare, Standardiser, mlp
from zeodiff.storage.plugins import plugin


class BaseEncoder(nn.Module):
    """Built as `Encoder(layout, **<the encoder config>)`, less its `name` and `network`.

    `forward(condition)` gives (systems, width). Set `reads_graphs` to get the frameworks' graphs.
    """

    reads_graphs = False

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    def prepare(self, condition: Condition) -> None:
        """Fit what needs no gradient steps, such as a standardiser, on the training routes."""


class BlockEncoder(nn.Module):
    """Named blocks of descriptors into an MLP."""

    def __init__(self, layout: Layout, blocks: Sequence[str], width: int) -> None:
        super().__init__()
        self.blocks = list(blocks)
        inputs = sum(layout.block_widths[name] for name in blocks)
        self.standardiser = Standardiser(inputs)
        self.network = mlp(inputs, width, width)

    def _rows(self, subjects: Subjects, index: Tensor) -> Tensor:
        return torch.cat([subjects.blocks[name][index] for name in self.blocks], dim=1)

    def prepare(self, subjects: Subjects, index: Tensor) -> None:
        self.standardiser.fit(self._rows(subjects, index))

    def forward(self, subjects: Subjects, index: Tensor) -> Tensor:
        return self.network(self.standardiser(self._rows(subjects, index)))


class StructureEncoder(nn.Module):
    """The framework's periodic graph into an equivariant network."""

    reads_graphs = True

    def __init__(self, width: int, **settings: Any) -> None:
        super().__init__()
        from zeodiff.networks.egnn import GraphEncoder  # e3nn and PyG take seconds to import

        self.network = GraphEncoder(width, **settings)

    def prepare(self, subjects: Subjects, index: Tensor) -> None:
        graphs = subjects.graphs
        self.network.calibrate(graphs.from_data_list(graphs.index_select(index)))

    def forward(self, subjects: Subjects, index: Tensor) -> Tensor:
        return self.network(subjects.graphs)[index]


class SystemEncoder(BaseEncoder):
    def __init__(
        self,
        layout: Layout,
        width: PositiveInt,
        osda_blocks: Sequence[str],
        framework_blocks: Sequence[str] = (),
        graph: dict[str, Any] | None = None,
        dropout: DropShare = 0.0,
    ) -> None:
        super().__init__(width)
        self.framework: StructureEncoder | BlockEncoder = (
            BlockEncoder(layout, framework_blocks, width)
            if graph is None
            else StructureEncoder(width, **graph)
        )
        self.osda = BlockEncoder(layout, osda_blocks, width)
        self.fusion = nn.Sequential(
            nn.Dropout(dropout), mlp(2 * width, width, width, dropout=dropout)
        )

    def prepare(self, condition: Condition) -> None:
        self.framework.prepare(condition.frameworks, condition.framework_index.unique())
        self.osda.prepare(condition.osdas, condition.osda_index.unique())

    def parts(self, condition: Condition) -> tuple[Tensor, Tensor]:
        """The framework's and the OSDA's latent vectors. Each distinct one is encoded once."""
        frameworks, framework_of = condition.framework_index.unique(return_inverse=True)
        osdas, osda_of = condition.osda_index.unique(return_inverse=True)
        return (
            self.framework(condition.frameworks, frameworks)[framework_of],
            self.osda(condition.osdas, osdas)[osda_of],
        )

    def forward(self, condition: Condition) -> Tensor:
        return self.fusion(torch.cat(self.parts(condition), dim=1))


def encoder_class(config: dict[str, Any]) -> Any:
    """The plug-in that an encoder config names as its `network`, or else zeodiff's own."""
    network = config.get("network")
    return plugin("encoder", network, BaseEncoder) if network else SystemEncoder


def encoder_arguments(config: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in config.items() if key not in ("name", "network")}


def build_encoder(layout: Layout, config: dict[str, Any]) -> BaseEncoder:
    return encoder_class(config)(layout, **encoder_arguments(config))
