"""What tells one run from another: its whole config, its data, its model and zeodiff's version."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from zeodiff import __version__
from zeodiff.data.codecs import codec_class
from zeodiff.experiments.method import deciding_settings, method_settings
from zeodiff.experiments.model_code import model_code
from zeodiff.networks.encoders import encoder_class
from zeodiff.networks.generators import generator_class
from zeodiff.storage.cache import file_sha256
from zeodiff.training.checkpoints import checkpoint_files
from zeodiff.training.datamodule import RouteData, routes_digest

RESULTS_VERSION = 2  # raise it when, within one release, training or scoring comes to differ


@dataclass(frozen=True)
class RunIdentity:
    """`version` is in neither digest, so an unfinished run resumes after an upgrade."""

    label: str
    settings: dict[str, Any]  # those that make one method differ from another
    training: str  # a digest of all that decides the weights
    run: str  # likewise, of all that decides the scores
    version: str


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:8]


def sampling_settings(config: dict[str, Any]) -> dict[str, Any]:
    keys = generator_class(config["model"]["generator"]).sampling_settings
    return {key: value for key, value in config["model"].items() if key in keys}


def identify(config: dict[str, Any], data: RouteData) -> RunIdentity:
    model, encoder, whole = config["model"], config["encoder"], deciding_settings(config)
    parts = [generator_class(model["generator"]), codec_class(model["codec"]["name"])]
    if isinstance(stage := model.get("stage"), dict) and model["generator"] == "kinds":
        parts.append(generator_class(stage.get("generator", "")))
    code = digest(model_code([*parts, encoder_class(encoder)]))
    files = [data.source[key]["sha256"] for key in ("data", "test_data") if key in data.source]
    settings = method_settings(config) | {"code": code}
    if generator_class(model["generator"]).reads_pairs(model) and (pairs := data.pairs.source):
        files.append(pairs["sha256"])
        settings["pairs"] = pairs["sha256"][:8]
    inputs = [code, files, routes_digest(data.train), _checkpoint_checksums(config)]
    trained = {k: v for k, v in model.items() if k not in (*sampling_settings(config), "name")}
    names = model["name"], encoder["name"], data.source["split"]
    return RunIdentity(
        label=f"{'-'.join(map(str, names))}-seed{config['seed']}",
        settings=settings,
        training=digest([whole | {"model": trained, "draws": None}, inputs]),
        run=digest([whole, inputs]),
        version=f"{__version__}-{RESULTS_VERSION}",
    )


def _checkpoint_checksums(config: dict[str, Any]) -> list[str]:
    if not config.get("ckpt_path"):
        return []
    return sorted(map(file_sha256, checkpoint_files(Path(config["ckpt_path"]))))
