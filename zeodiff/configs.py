"""The Hydra configs, and the overrides that users type for them."""

import os
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, cast

import hydra
from hydra.core.override_parser.types import Quote, QuotedString
from omegaconf import DictConfig, OmegaConf

from zeodiff.errors import one_line_errors

_PACKAGE = Path(__file__).resolve().parent
# Inside the package in a wheel, and beside it in a checkout.
CONFIG_DIR = str(_PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf")
_PATH_KEYS = {
    *("data.path", "data.test_path", "run", "runs", "run_dir", "runs_dir", "model_file"),
    *("recipes", "out", "known", "twins", "hypothetical", "routes", "labels", "pairs"),
}


def load_config(name: str, *overrides: str) -> DictConfig:
    """The config that `python -m zeodiff.NAME OVERRIDES` gets, for a notebook or a test."""
    with hydra.initialize_config_dir(CONFIG_DIR, version_base="1.3"):
        return hydra.compose(name, list(map(_with_quoted_path, overrides)))


def run_command(name: str, task: Callable[[DictConfig], Any]) -> None:
    """Run `task` as `python -m zeodiff.NAME`, on each config that the command line asks for."""

    @wraps(task)
    def job(cfg: DictConfig) -> None:
        with one_line_errors():
            task(cfg)

    sys.argv[1:] = map(_with_quoted_path, sys.argv[1:])
    hydra.main(CONFIG_DIR, name, version_base="1.3")(job)()


def _with_quoted_path(override: str) -> str:
    """Hydra's grammar refuses `~/r.csv` and `Données (1).csv`, and takes `2024` for a number."""
    key, _, value = override.partition("=")
    if key not in _PATH_KEYS or not value:
        return override
    path = os.path.expanduser(value)  # noqa: PTH111 (pathlib raises for an unknown ~user)
    is_grammar = value == "null" or value[0] in "['\"" or "," in value or "${" in value
    if is_grammar and not os.path.exists(path):  # noqa: PTH110 (and for an overlong name)
        return override
    return f"{key}={QuotedString(path, Quote.double).with_quotes()}"


def plain(cfg: DictConfig) -> dict[str, Any]:
    return cast(dict[str, Any], OmegaConf.to_container(cfg, resolve=True))


def listed(value: Any) -> list[Any]:
    """A setting that takes one value or a list."""
    return value if isinstance(value, list) else [value]
