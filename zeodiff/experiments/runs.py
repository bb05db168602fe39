"""One run: train, save, score, and keep the record."""

import copy
import json
import logging
import shutil
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from filelock import FileLock
from omegaconf import OmegaConf
from pydantic import NonNegativeInt, PositiveInt
from pytorch_lightning.loggers import Logger

from zeodiff import __version__
from zeodiff.chemistry.osda_descriptors import osda_blocks
from zeodiff.data.routes import as_sheet
from zeodiff.data.splits import validation_rows
from zeodiff.errors import InputError
from zeodiff.experiments.run_folder import MODEL_FILE, RECORD_FILE, claim_folder, is_finished
from zeodiff.experiments.run_identity import RunIdentity, digest, identify, sampling_settings
from zeodiff.experiments.scoring import score_model, scores_text, write_scores
from zeodiff.experiments.tracking import agent_is_waiting, log_scores, tracked
from zeodiff.models.draw_limit import check_draws
from zeodiff.models.recipe_model import RecipeModel, load_model
from zeodiff.settings import check_values
from zeodiff.storage.atomic import write_text
from zeodiff.storage.cache import file_sha256
from zeodiff.storage.datasets import ZEOSYN, data_path
from zeodiff.tables import write_table
from zeodiff.training.clock import training_clock
from zeodiff.training.datamodule import RouteData
from zeodiff.training.fitting import fit

log = logging.getLogger(__name__)


def run(config: dict[str, Any]) -> Path:
    """Carry out a resolved training config, and return the run's folder."""
    check_values(config, seed=NonNegativeInt, draws=PositiveInt, reuse=bool | None)
    check_draws(config["draws"])
    data = _data(config)
    identity = identify(config, data.source)
    named = Path(config["run_dir"]) if config["run_dir"] else None
    reuse = bool(config["reuse"])
    with claim_folder(Path(config["runs_dir"]), identity, reuse, named) as folder:
        log.info("Run folder: %s", folder)
        if is_finished(folder):
            record = json.loads((folder / RECORD_FILE).read_text())
            if agent_is_waiting():
                with tracked(config["logger"], folder, config) as logger:
                    log_scores(logger, config["score_on"], record["scores"])
        else:
            write_text(folder / "config.yaml", OmegaConf.to_yaml(config))
            _write_split(data, folder / "split")
            with tracked(config["logger"], folder, config) as logger:
                model = _trained_model(config, data, folder, identity, logger)
                record = _record(config, data, model, folder)
                record |= {"settings": identity.settings, "code": identity.code}
                log_scores(logger, config["score_on"], record["scores"])
            write_text(folder / RECORD_FILE, json.dumps(record, indent=1))
            shutil.rmtree(folder / "checkpoints", ignore_errors=True)
    if record["scores"]:
        log.info("%s scores:\n%s", config["score_on"].title(), scores_text(record["scores"]))
    log.info("Model file: %s", folder / MODEL_FILE)
    return folder


@lru_cache(maxsize=3)
def _read(checksums: tuple[str, ...], **settings: Any) -> RouteData:
    """For a sweep's next job, since reading takes longer than some models' training."""
    return RouteData.from_files(**settings)


def _data(config: dict[str, Any]) -> RouteData:
    if config["score_on"] not in ("test", "validation"):
        raise InputError(f"score_on is {config['score_on']!r}; choose test or validation")
    files = config["data"]["path"] or data_path(ZEOSYN), config["data"]["test_path"]
    checksums = tuple(file_sha256(file) for file in files if file and Path(file).is_file())
    data = copy.copy(_read(checksums, **config["data"]))  # a Trainer attaches itself to its copy
    if config["score_on"] == "test":
        return data
    # Nested, so that neither early stopping nor a refit sees the systems that get scored.
    held = validation_rows(data.train, "systems", data.seed)
    source = data.source | {"split": f"{data.source['split']}-validation"}
    validation = config["data"]["validation"]
    return RouteData(data.train[~held], data.train[held], validation, data.seed, source)


def _write_split(data: RouteData, folder: Path) -> None:
    write_table(as_sheet(data.train).assign(validation=data.validating), folder / "train.csv")
    write_table(as_sheet(data.test), folder / "test.csv")
    write_table(data.test[["framework", "osda"]].drop_duplicates(), folder / "queries.csv")


def _trained_model(
    config: dict[str, Any],
    data: RouteData,
    folder: Path,
    identity: RunIdentity,
    logger: Logger | None,
) -> RecipeModel:
    """With `reuse`, runs that differ only in how they sample share one training."""
    path, runs_dir = folder / MODEL_FILE, Path(config["runs_dir"])
    if not path.exists() and not config["reuse"]:
        _train(config, data, folder / "checkpoints", logger).save(path)
    elif not path.exists():
        shared = runs_dir / ".trained" / identity.training
        shared.mkdir(parents=True, exist_ok=True)
        weights = shared / f"{identity.code}.safetensors"
        with FileLock(shared / ".lock"):  # parallel jobs wait for one training, or resume it
            if weights.exists():
                log.info("Using the weights of a run that differs only in how it samples")
            else:
                _train(config, data, shared / "checkpoints", logger).save(weights)
                shutil.rmtree(shared / "checkpoints", ignore_errors=True)
        load_model(weights, **sampling_settings(config)).save(path)
    return load_model(path)  # what is scored is what users will load


def _train(
    config: dict[str, Any], data: RouteData, checkpoints: Path, logger: Logger | None
) -> RecipeModel:
    osda_blocks(sorted(set(data.train["osda"])))  # cached, so don't charge the first run for them
    with training_clock(checkpoints / ".clock") as spent:
        model = fit(
            config["model"], config["encoder"], data, config["seed"], config["trainer"],
            checkpoints, logger,
        )  # fmt: skip
    model.provenance["training"] |= spent
    return model


def routes_digest(routes: pd.DataFrame) -> str:
    """Equal for equal routes, whichever file they came from."""
    return digest(routes.round(6).to_csv(index=False))


def _record(
    config: dict[str, Any], data: RouteData, model: RecipeModel, folder: Path
) -> dict[str, Any]:
    on_gpu = config["trainer"]["accelerator"] != "cpu" and torch.cuda.is_available()
    record = {
        "zeodiff": __version__,
        "model": config["model"]["name"],
        "encoder": config["encoder"]["name"],
        "seed": config["seed"],
        "source": data.source,
        "train_digest": routes_digest(data.train),
        "test_digest": routes_digest(data.test),
        "device": torch.cuda.get_device_name() if on_gpu else "cpu",
        "training": model.provenance["training"],
        "scores": {},
    }
    if len(data.test):
        model.generator.to("cuda" if on_gpu else "cpu")
        log.info("Scoring %d recipes for each system", config["draws"])
        by_system, spent = score_model(
            model, data.train, data.test, config["draws"], config["seed"]
        )
        record |= {"scores": write_scores(by_system, folder), "per_1000_draws": spent}
    return record
