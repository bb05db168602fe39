"""Which settings of a training config make one method differ from another."""

from typing import Any

# Where a run is kept, how it is started and who hears of it. None changes a weight or a score.
_ADMINISTRATION = ("runs_dir", "run_dir", "reuse", "workers", "logger")
_REPEATS = ("data", "seed", "draws", "score_on", "ckpt_path")  # one method, tried in several ways
_METHOD = ("model", "encoder", "optimizer", "scheduler", "callbacks", "trainer")
KNOWN_KEYS = (*_ADMINISTRATION, *_REPEATS, *_METHOD)
_HARDWARE = ("accelerator", "devices", "num_nodes", "strategy")
_DEFAULT_OPTIMIZER = {"_target_": "torch.optim.AdamW"}


def deciding_settings(config: dict[str, Any]) -> dict[str, Any]:
    """The whole config, less what cannot change a result. Files count by content, so not here."""
    kept = _without(config, *_ADMINISTRATION, "ckpt_path")
    kept["data"] = _without(config["data"], "path", "test_path", "pairs")
    kept["trainer"] = _without(config["trainer"], "enable_progress_bar")
    return kept


def method_settings(config: dict[str, Any]) -> dict[str, Any]:
    """What gives a run a row of its own on the leaderboard."""
    settings = _without(deciding_settings(config), *_REPEATS)
    settings["validation"] = config["data"]["validation"]
    settings["trainer"] = _without(settings["trainer"], *_HARDWARE)
    optimizer = {k: v for k, v in (config.get("optimizer") or {}).items() if v is not None}
    settings["optimizer"] = {} if optimizer == _DEFAULT_OPTIMIZER else optimizer
    return {key: value for key, value in settings.items() if value not in (None, {}, [])}


def _without(config: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in config.items() if key not in keys}
