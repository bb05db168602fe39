"""What tells one run from another."""

import ast
import hashlib
import inspect
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from zeodiff.data.codecs import codec_class
from zeodiff.networks.generators import generator_class
from zeodiff.storage.code_identity import code_fingerprint


@dataclass(frozen=True)
class RunIdentity:
    """Only `code` follows what models share, so a checkpoint outlives an upgrade of that."""

    label: str
    settings: dict[str, Any]  # those that make one method differ from another
    training: str  # a digest of the settings, seed and data that decide the weights
    run: str  # likewise, of those that decide the scores
    code: str  # of all the code that trains and scores it


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:8]


def sampling_settings(config: dict[str, Any]) -> dict[str, Any]:
    keys = generator_class(config["model"]["generator"]).sampling_settings
    return {key: value for key, value in config["model"].items() if key in keys}


def identify(config: dict[str, Any], source: dict[str, Any]) -> RunIdentity:
    """`source` describes the data and their split. An edited generator or codec is a new method."""
    model = config["model"]
    classes = generator_class(model["generator"]), codec_class(model["codec"]["name"])
    sources = [Path(inspect.getfile(part)).read_bytes() for part in classes]
    settings = {
        "model": model,
        "encoder": config["encoder"],
        "validation": config["data"]["validation"],
        "code": digest([ast.unparse(ast.parse(text)) for text in sources]),  # less comments
    }
    trained = {k: v for k, v in model.items() if k not in (*sampling_settings(config), "name")}
    training = digest([settings | {"model": trained}, config["seed"], source])
    names = model["name"], config["encoder"]["name"], source["split"]
    return RunIdentity(
        label=f"{'-'.join(names)}-seed{config['seed']}",
        settings=settings,
        training=training,
        run=digest([training, model, config["draws"]]),
        code=digest(code_fingerprint("zeodiff.experiments.runs", *(c.__module__ for c in classes))),
    )
