"""A run's routes: read and split as its config says, and written down."""

import copy
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from zeodiff.data.routes import as_sheet
from zeodiff.data.splits import validation_sides
from zeodiff.errors import InputError
from zeodiff.storage.cache import file_sha256
from zeodiff.storage.datasets import ZEOSYN, data_path
from zeodiff.tables import write_table
from zeodiff.training.datamodule import RouteData


@lru_cache(maxsize=3)
def _read(checksums: tuple[str, ...], **settings: Any) -> RouteData:
    """For a sweep's next job, since reading takes longer than some models' training."""
    return RouteData.from_files(**settings)


def routes_for(config: dict[str, Any]) -> RouteData:
    if config["score_on"] not in ("test", "validation"):
        raise InputError(f"score_on is {config['score_on']!r}; choose test or validation")
    files = config["data"]["path"] or data_path(ZEOSYN), config["data"]["test_path"]
    checksums = tuple(file_sha256(file) for file in files if file and Path(file).is_file())
    data = copy.copy(_read(checksums, **config["data"]))  # a Trainer attaches itself to its copy
    if config["score_on"] == "test":
        return data
    sides = validation_sides(data.train, "systems", data.seed, data.source["split"])
    return nested(data, *sides, config["data"]["validation"])


def nested(data: RouteData, fitted: pd.Series, held: pd.Series, validation: str) -> RouteData:
    """With the `held` training routes as the test, so that nothing that is fitted sees them."""
    source = data.source | {"split": f"{data.source['split']}-validation"}
    sides = data.train[fitted], data.train[held]
    inner = RouteData(*sides, validation, data.seed, source, data.pairs.choice)
    inner.withheld = pd.concat([inner.withheld, data.test])
    return inner


def write_split(data: RouteData, folder: Path) -> None:
    write_table(as_sheet(data.train).assign(validation=data.validating), folder / "train.csv")
    write_table(as_sheet(data.test), folder / "test.csv")
    write_table(data.test[["framework", "osda"]].drop_duplicates(), folder / "queries.csv")
