"""The one DataModule, for every model."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from pydantic import NonNegativeInt
from pytorch_lightning import LightningDataModule
from torch.utils.data import DataLoader

from zeodiff.chemistry.framework import load_framework
from zeodiff.data.codecs import BaseCodec
from zeodiff.data.routes import SYSTEM, read_routes, with_corrected_codes
from zeodiff.data.splits import in_canonical_order, split_routes, system_names, validation_rows
from zeodiff.evaluation.ranks import Scales, published_values
from zeodiff.models.conditions import build_condition
from zeodiff.networks.examples import Condition, Examples, Layout
from zeodiff.settings import check_values
from zeodiff.storage.datasets import ZEOSYN, data_path

log = logging.getLogger(__name__)


class RouteData(LightningDataModule):
    """`train` and `test` routes. `validating` marks the training routes that steer early stopping.

    An epoch is a fixed number of batches, drawn by weight from a stream that depends on the seed
    and the epoch alone, so a resumed run sees what it would have seen.
    """

    def __init__(
        self,
        train: pd.DataFrame,
        test: pd.DataFrame,
        validation: str = "systems",
        seed: int = 0,
        source: dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        self.train, self.test = in_canonical_order(train), in_canonical_order(test)
        self.validating = validation_rows(self.train, validation, seed).to_numpy()
        self.scales = Scales(self.train)
        self.seed, self.source = seed, source or {}

    @classmethod
    def from_files(
        cls,
        path: str | Path | None = None,
        test_path: str | Path | None = None,
        split: str = "system",
        validation: str = "systems",
        seed: int = 0,
    ) -> "RouteData":
        check_values({"seed": seed}, "data.", seed=NonNegativeInt)
        routes = read_routes(path or data_path(ZEOSYN))
        log.info(routes.report())
        source = {"data": routes.source, "split": split, "seed": seed}
        if test_path:
            given = read_routes(test_path)
            log.info(given.report())
            train, test = routes.table, given.table
            source |= {"split": "given", "test_data": given.source}
            if shared := set(system_names(train)) & set(system_names(test)):
                log.warning("%d test systems are in the training table too", len(shared))
        else:
            table = with_corrected_codes(routes.table) if split == "none" else routes.table
            train, test = split_routes(table, split, seed)
        return cls(train, test, validation, seed, source)

    def condition(self, routes: pd.DataFrame, graphs: bool = False) -> Condition:
        frameworks = {code: load_framework(code) for code in routes["framework"].unique()}
        return build_condition(
            [(frameworks[code], osda) for code, osda in routes[SYSTEM].values], graphs
        )

    def layout(self, codec: BaseCodec) -> Layout:
        condition = self.condition(self.train)
        blocks = condition.frameworks.blocks | condition.osdas.blocks
        return Layout(
            list(codec.columns),
            {name: block.shape[1] for name, block in blocks.items()},
            list(condition.frameworks.names),
            list(condition.osdas.names),
        )

    def examples(self, routes: pd.DataFrame, codec: BaseCodec, graphs: bool = False) -> Examples:
        systems = system_names(routes)
        papers = routes["doi"].where(routes["doi"] != "", systems)
        return Examples(
            self.condition(routes, graphs),
            torch.tensor(codec.encode(routes), dtype=torch.float32),
            torch.tensor(self.scales.ranks(published_values(routes)), dtype=torch.float32),
            torch.tensor(pd.factorize(systems)[0]),
            torch.tensor(pd.factorize(papers)[0]),
            torch.arange(len(routes)),
        )

    def serve(
        self,
        examples: Examples,
        weighting: str,
        batch_size: int,
        steps_an_epoch: int,
        validate: bool,
    ) -> None:
        """Set what the next `Trainer.fit` gets."""
        self._examples, self._weights = examples, examples.weights(weighting)
        self._batch_size, self._steps_an_epoch = batch_size, steps_an_epoch
        routes = self.train[self.validating & validate]
        ranks = self.scales.ranks(published_values(routes))
        systems = list(routes.groupby(SYSTEM).indices.values())
        self._validation_ranks = [ranks[rows] for rows in systems]
        if systems:
            graphs = examples.condition.frameworks.graphs is not None
            self._validation = self.condition(routes.iloc[[rows[0] for rows in systems]], graphs)

    def _process(self) -> tuple[int, int, int]:
        assert self.trainer is not None
        return self.trainer.current_epoch, self.trainer.global_rank, self.trainer.world_size

    def train_dataloader(self) -> DataLoader:
        epoch, rank, processes = self._process()
        rng = np.random.default_rng([self.seed, epoch])
        weights = self._weights.double().numpy()
        shape = (self._steps_an_epoch, max(self._batch_size, processes))
        rows = torch.tensor(rng.choice(len(weights), shape, p=weights / weights.sum()))
        return _loader(list(rows[:, rank::processes]), self._examples.take)

    def val_dataloader(self) -> DataLoader:
        """One batch: this process's share of the validation systems, each with its ranks."""
        _, rank, processes = self._process()
        share = slice(rank, None, processes)
        batch: dict[str, Any] = {"published": self._validation_ranks[share]}
        if batch["published"]:
            batch["condition"] = self._validation.take(share)
        return _loader([batch], dict)


def _loader(items: Any, make_batch: Any) -> DataLoader:
    return DataLoader(items, batch_size=None, collate_fn=make_batch, generator=torch.Generator())
