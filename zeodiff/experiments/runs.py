"""One run: read and split the routes, train, score, and keep the record."""

import copy
import json
import logging
import random
import shutil
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from filelock import FileLock
from omegaconf import OmegaConf
from pydantic import NonNegativeInt, PositiveInt
from pytorch_lightning.loggers import Logger

from zeodiff import __version__
from zeodiff.chemistry.osda_descriptors import osda_blocks
from zeodiff.data.sheet import as_sheet
from zeodiff.data.splits import validation_sides
from zeodiff.errors import InputError
from zeodiff.experiments.finished_runs import CONFIG_FILE, RECORD_FILE, is_finished
from zeodiff.experiments.run_config import KNOWN_KEYS
from zeodiff.experiments.run_identity import RunIdentity, claim_folder, identify, sampling_settings
from zeodiff.experiments.scoring import score_model, scores_text, scoring_device, write_scores
from zeodiff.experiments.tracking import agent_is_waiting, log_distributions, log_scores, tracked
from zeodiff.models.gel_generator import check_draws
from zeodiff.models.recipe_model import RecipeModel, load_model
from zeodiff.settings import arguments_for, check_values
from zeodiff.storage.atomic import write_text
from zeodiff.storage.cache import file_sha256
from zeodiff.storage.datasets import ZEOSYN, data_path
from zeodiff.storage.model_file import MODEL_FILE
from zeodiff.tables import write_table
from zeodiff.training.building import model_design
from zeodiff.training.datamodule import RouteData, routes_digest
from zeodiff.training.fitting import fit
from zeodiff.training.module import GeneratorModule
from zeodiff.training.resuming import find_checkpoints

log = logging.getLogger(__name__)


def run(config: dict[str, Any]) -> Path:
    """Carry out a resolved training config, and return the run's folder."""
    _check(config)
    data = routes_for(config)
    identity = identify(config, data)
    named, reuse = _path(config, "run_dir"), bool(config["reuse"])
    runs_dir, ckpt_path = Path(config["runs_dir"]), _path(config, "ckpt_path")
    if ckpt_path:  # one that does not fit is refused before any folder is written to
        find_checkpoints([ckpt_path], GeneratorModule.from_plain_config(config), data)
    with claim_folder(runs_dir, identity, reuse, named, ckpt_path) as folder:
        log.info("Run folder: %s", folder)
        if is_finished(folder):
            record = json.loads((folder / RECORD_FILE).read_text())
            if agent_is_waiting():
                with tracked(config["logger"], folder, config) as loggers:
                    log_scores(loggers, config["score_on"], record["scores"])
        else:
            write_text(folder / CONFIG_FILE, OmegaConf.to_yaml(config))
            _write_split(data, folder / "split")
            with tracked(config["logger"], folder, config) as loggers:
                model = _trained_model(config, data, folder, identity, loggers)
                record = _record(config, data, model, folder, loggers)
                record |= {"settings": identity.settings, "version": identity.version}
                log_scores(loggers, config["score_on"], record["scores"])
            write_text(folder / RECORD_FILE, json.dumps(record, indent=1))
            shutil.rmtree(folder / "checkpoints", ignore_errors=True)
    if record["scores"]:
        log.info("%s scores:\n%s", config["score_on"].title(), scores_text(record["scores"]))
    log.info("Model file: %s", folder / MODEL_FILE)
    return folder


def _path(config: dict[str, Any], key: str) -> Path | None:
    return Path(str(config[key])) if config.get(key) else None


def _check(config: dict[str, Any]) -> None:
    groups: dict[str, Any] = dict.fromkeys(("model", "encoder", "data", "trainer"), dict)
    check_values(config, seed=NonNegativeInt, draws=PositiveInt, reuse=bool | None, **groups)
    check_draws(config["draws"])
    arguments_for(RouteData.from_files, config["data"], "data.")
    check_values(config["model"], "model.", name=str | int)
    model_design(config["model"], config["encoder"])
    for key in config.keys() - set(KNOWN_KEYS):
        log.warning("%s is no setting of zeodiff's, so it only tells this run from others", key)


def _seed_global_streams(seed: int) -> None:
    """For a plug-in that uses them, or its scores would depend on what the process ran before."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    torch.manual_seed(seed)


def _trained_model(
    config: dict[str, Any],
    data: RouteData,
    folder: Path,
    identity: RunIdentity,
    loggers: list[Logger],
) -> RecipeModel:
    """With `reuse`, runs that differ only in how they sample share one training."""
    path, runs_dir = folder / MODEL_FILE, Path(config["runs_dir"])
    if not path.exists() and not config["reuse"]:
        _train(config, data, folder, folder, loggers).save(path)
    elif not path.exists():
        shared = runs_dir / ".trained" / identity.training
        shared.mkdir(parents=True, exist_ok=True)
        weights = shared / f"{identity.version}.safetensors"
        with FileLock(shared / ".lock"):  # parallel jobs wait for one training, or resume it
            if weights.exists():
                log.info("Using the weights of a run that differs only in how it samples")
            else:
                _train(config, data, folder, shared, loggers).save(weights)
                shutil.rmtree(shared / "checkpoints", ignore_errors=True)
        load_model(weights, **sampling_settings(config)).save(path)
    return load_model(path)  # what is scored is what users will load


def _train(
    config: dict[str, Any], data: RouteData, folder: Path, workplace: Path, loggers: list[Logger]
) -> RecipeModel:
    osda_blocks(sorted(set(data.train["osda"])))  # cached, so don't charge the first run for them
    _seed_global_streams(config["seed"])
    return fit(
        config["model"], config["encoder"], data, config["seed"], config["trainer"],
        **{group: config.get(group) for group in ("optimizer", "scheduler", "callbacks")},
        loggers=loggers,
        checkpoints=workplace / "checkpoints",
        ckpt_path=_path(config, "ckpt_path"),
        folder=folder / "saved",
    )  # fmt: skip


def _record(
    config: dict[str, Any], data: RouteData, model: RecipeModel, folder: Path, loggers: list[Logger]
) -> dict[str, Any]:
    device = scoring_device(config["trainer"])
    record = {
        "zeodiff": __version__,
        "model": config["model"]["name"],
        "encoder": config["encoder"]["name"],
        "seed": config["seed"],
        "source": data.source,
        "train_digest": routes_digest(data.train),
        "test_digest": routes_digest(data.test),
        "device": torch.cuda.get_device_name() if device == "cuda" else device,
        "training": model.provenance["training"],
        "scores": {},
    }
    if len(data.test):
        model.generator.to(device)
        log.info("Scoring %d recipes for each system", config["draws"])
        _seed_global_streams(config["seed"])
        drawn: list[pd.DataFrame] = []
        by_system, spent = score_model(
            model, data.train, data.test, config["draws"], config["seed"], drawn
        )
        log_distributions(loggers, data.test, pd.concat(drawn))
        record |= {"scores": write_scores(by_system, folder), "per_1000_draws": spent}
    return record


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


def _write_split(data: RouteData, folder: Path) -> None:
    for name in ("train.csv", "test.csv"):  # a resumed run's own copies, which no guard need keep
        (folder / name).unlink(missing_ok=True)
    write_table(as_sheet(data.train).assign(validation=data.validating), folder / "train.csv")
    write_table(as_sheet(data.test), folder / "test.csv")
    write_table(data.test[["framework", "osda"]].drop_duplicates(), folder / "queries.csv")
