"""From a config and routes to a trained model."""

import logging
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import EarlyStopping, TQDMProgressBar
from pytorch_lightning.loggers import Logger
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.exceptions import MisconfigurationException
from pytorch_lightning.utilities.warnings import PossibleUserWarning

from zeodiff.data.codecs import codec_class
from zeodiff.data.routes import SYSTEM
from zeodiff.errors import InputError
from zeodiff.models.recipe_model import RecipeModel
from zeodiff.networks.default_model.system_regression import SystemRegression, check_system_count
from zeodiff.networks.examples import Examples
from zeodiff.networks.generators import BaseGenerator, generator_class
from zeodiff.settings import arguments_for
from zeodiff.training.checkpoints import AtomicCheckpointIO, EpochCheckpoint
from zeodiff.training.datamodule import RouteData
from zeodiff.training.module import GeneratorModule, Schedule

log = logging.getLogger(__name__)


def generator_settings(model: dict[str, Any], encoder: dict[str, Any]) -> dict[str, Any]:
    """All of a model's config, but for the keys that training reads, goes to its generator."""
    ours = ("name", "generator", "codec", "training")
    settings = {key: value for key, value in model.items() if key not in ours}
    generator = generator_class(model["generator"])
    return arguments_for(generator, settings | {"encoder": encoder}, "model.", given="layout")


def fit(
    model: dict[str, Any],
    encoder: dict[str, Any],
    data: RouteData,
    seed: int = 0,
    trainer: dict[str, Any] | None = None,
    checkpoints: Path | None = None,
    logger: Logger | None = None,
) -> RecipeModel:
    """Train the generator that the `model` config names, resuming from `checkpoints` if it can."""
    codec_settings = dict(model["codec"])
    config = {
        "generator": model["generator"],
        "settings": generator_settings(model, encoder),
        "codec": codec_settings.pop("name"),
    }
    codec = codec_class(config["codec"]).fit(data.train, **codec_settings)
    schedule = Schedule(**arguments_for(Schedule, model.get("training", {}), "model.training."))
    layout = data.layout(codec)

    def untrained() -> BaseGenerator:
        torch.manual_seed(seed)
        try:
            return generator_class(config["generator"])(layout, **config["settings"])
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"the model and encoder settings make no model ({type(error).__name__}: {error}). "
                "HYDRA_FULL_ERROR=1 shows where"
            ) from error

    def stage(name: str, routes: pd.DataFrame, plan: Schedule) -> GeneratorModule:
        log.info("Training stage '%s', on %d routes", name, len(routes))
        generator = untrained()
        examples = data.examples(routes, codec, generator.needs_graphs)
        generator.prepare(examples)
        module = GeneratorModule(generator, codec, data.scales, plan, seed)
        if has_weights:
            checkpoint = checkpoints / f"{name}.ckpt" if checkpoints else None
            take_steps(module, data, examples, name == "search", trainer, checkpoint, logger)
        return module

    systems = data.train[SYSTEM].drop_duplicates().values.tolist()
    blank = untrained()
    if any(isinstance(part, SystemRegression) for part in blank.modules()):
        check_system_count(len(systems))  # or only the refit would, after the whole search
    has_weights = any(True for _ in blank.parameters())
    summary: dict[str, Any] = {"steps": schedule.max_steps if has_weights else 0}
    if has_weights and data.validating.any():
        module = stage("search", data.train[~data.validating], schedule)
        if module.best_step > 0:
            summary["validation_energy"] = float(module.best_energy)
            if schedule.patience is not None:
                summary["steps"] = int(module.best_step)
            log.info(
                "Best validation energy: %.4f, at step %d", module.best_energy, module.best_step
            )
        if schedule.refit:
            module = stage("refit", data.train, replace(schedule, max_steps=summary["steps"]))
    else:
        module = stage("all", data.train, schedule)
    provenance = data.source | {"training": summary, "systems": systems}
    return RecipeModel(module.kept.cpu(), codec, config, provenance)


def take_steps(
    module: GeneratorModule,
    data: RouteData,
    examples: Examples,
    validate: bool,
    trainer: dict[str, Any] | None = None,
    checkpoint: Path | None = None,
    logger: Logger | None = None,
) -> None:
    """Run a module's schedule on `examples`. `trainer` holds arguments of Lightning's Trainer."""
    plan = module.schedule
    epoch_steps = min(plan.validate_every, plan.max_steps)
    data.serve(examples, plan.weighting, plan.batch_size, epoch_steps, validate)
    options: dict[str, Any] = {"devices": 1, "enable_progress_bar": False} | (trainer or {})
    if options.get("accelerator", "auto") == "auto" and not torch.cuda.is_available():
        options["accelerator"] = "cpu"  # not Apple's GPU, which has no double precision
    callbacks: list[Callback] = [TQDMProgressBar(50)] if options["enable_progress_bar"] else []
    if validate and plan.patience is not None:
        callbacks.append(
            EarlyStopping("val/energy", patience=plan.patience, check_on_train_epoch_end=False)
        )
    if checkpoint:
        callbacks.append(EpochCheckpoint(checkpoint))
    resume = checkpoint if checkpoint and checkpoint.exists() else None
    if resume:
        log.info("Resuming from %s", resume)
    fixed: dict[str, Any] = {
        "max_steps": plan.max_steps,
        "log_every_n_steps": min(50, epoch_steps),
        "limit_val_batches": 1 if validate else 0,
        "num_sanity_val_steps": 0,
        "reload_dataloaders_every_n_epochs": 1,
        "use_distributed_sampler": False,  # the DataModule shares out the rows
        "enable_checkpointing": False,
        "enable_model_summary": False,
    }
    logging.getLogger("pytorch_lightning.utilities.rank_zero").setLevel(logging.WARNING)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PossibleUserWarning)  # advice about loader workers
        warnings.filterwarnings("ignore", ".*LeafSpec")  # Lightning's own use of a torch name
        try:
            runner = Trainer(
                callbacks=callbacks,
                logger=logger or False,
                # Not Slurm's environment: there submitit requeues jobs, and a job has one task.
                plugins=[AtomicCheckpointIO(), LightningEnvironment()],
                **fixed | options,
            )
        except (MisconfigurationException, TypeError, ValueError) as error:
            raise InputError(f"trainer: {error}") from error
        runner.fit(module, datamodule=data, ckpt_path=resume)
