"""From the arguments of `zeodiff.train` to a training config."""

import hashlib
import logging
import os
from pathlib import Path
from typing import Any

import pandas as pd
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException, UnsupportedValueType

from zeodiff.configs import load_config, plain
from zeodiff.data.routes import Routes, as_sheet, read_routes
from zeodiff.errors import InputError
from zeodiff.experiments.method import KNOWN_KEYS
from zeodiff.tables import write_table

log = logging.getLogger(__name__)

_GROUPS = (
    *("model", "encoder", "data", "trainer", "logger"),
    *("optimizer", "scheduler", "callbacks", "experiment"),
)


def training_config(
    overrides: tuple[str | DictConfig, ...], settings: dict[str, Any], config_dir: str | Path | None
) -> dict[str, Any]:
    """A name chooses a group's file, and a dict is merged into the group."""
    settings, words = dict(settings), [word for word in overrides if isinstance(word, str)]
    given = [one for one in overrides if not isinstance(one, str)]
    if bare := [word for word in words if "=" not in word and not word.startswith("~")]:
        raise InputError(f"{bare[0]!r} is no override; write one as in 'model={bare[0]}'")
    if any(not isinstance(one, dict | DictConfig) for one in given):
        raise InputError("give overrides as text, and a table of routes as routes=")
    for group in _GROUPS:
        if isinstance(choice := settings.get(group), str):
            words.append(f"{group}={settings.pop(group)}")
        elif isinstance(choice, list) and all(isinstance(name, str) for name in choice):
            words.append(f"{group}=[{','.join(settings.pop(group))}]")
    if unknown := [key for key in settings if key.partition(".")[0] not in KNOWN_KEYS]:
        choices = ", ".join(sorted({*KNOWN_KEYS, *_GROUPS}))
        raise InputError(f"{unknown[0]} is no setting of training; choose from {choices}")
    if given and (words or len(given) > 1):
        raise InputError("beside a whole config, give only values; choose groups in load_config")
    try:
        cfg = given[0] if given else load_config("train", *words, config_dir=config_dir)
        cfg = OmegaConf.create(cfg)  # a copy, since the caller's is not ours to change
        for key, value in settings.items():
            value = os.fspath(value) if isinstance(value, os.PathLike) else value
            is_object = isinstance(value, dict) and "_target_" in value  # with arguments of its own
            OmegaConf.update(cfg, key, value, merge=not is_object, force_add=True)
        config = plain(cfg)
    except UnsupportedValueType as error:
        raise InputError(
            f"{error.full_key} is an object, which a run's config cannot keep. Name its class, as "
            "in {'_target_': 'package.Class'}, or use a Lightning Trainer of your own"
        ) from error
    except (HydraException, OmegaConfBaseException) as error:
        raise InputError(str(error).partition("Config search path")[0].strip()) from error
    if any(word.lstrip("+").startswith(("sweep=", "hydra")) for word in words):
        raise InputError("this makes one run; sweeps and launchers need python -m zeodiff.train")
    return config


def routes_file(routes: pd.DataFrame | Routes | str | Path, runs_dir: str | Path) -> str:
    """Routes in memory are saved beside the runs, so that a run's config can repeat it."""
    if isinstance(routes, str | os.PathLike):
        return str(Path(routes).expanduser())
    is_read = isinstance(routes, pd.DataFrame) and "osda_name" in routes
    if not (is_read or isinstance(routes, Routes)):
        routes = read_routes(routes)
        log.log(logging.WARNING if routes.left_out else logging.INFO, routes.report())
    sheet = as_sheet(routes.table if isinstance(routes, Routes) else routes)
    name = hashlib.sha256(sheet.to_csv(index=False).encode()).hexdigest()[:12]
    write_table(sheet, path := Path(runs_dir, ".routes", f"routes-{name}.csv"))
    return str(path)
