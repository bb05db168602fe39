"""Objects that a config names by `_target_`: callbacks, loggers, optimisers and schedulers."""

import inspect
from collections.abc import Mapping
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import get_object, instantiate

from zeodiff.errors import InputError


def instance(key: str, config: Any, base: type, *arguments: Any, **defaults: Any) -> Any:
    """Build the `base` that the config under `key` describes.

    A null setting counts as not given. `defaults` fill such gaps, where the class takes them.
    """
    if not isinstance(config, Mapping) or not isinstance(config.get("_target_"), str):
        raise InputError(f"{key} needs a _target_, which names a subclass of {base.__name__}")
    given = {k: v for k, v in config.items() if v is not None and k != "_partial_"}
    try:
        takes = inspect.signature(get_object(config["_target_"])).parameters
        settings = {name: value for name, value in defaults.items() if name in takes} | given
        # In two steps, since Hydra would copy the arguments, which may be live parameters.
        made = instantiate(settings, _partial_=True, _convert_="all")(*arguments)
    except Exception as error:  # each class refuses its settings in a way of its own
        cause = error.__cause__ if isinstance(error, InstantiationException) else None
        reason = str(cause or error).strip().partition("\n")[0].rstrip(":")
        raise InputError(f"{key}: {reason}") from error
    if not isinstance(made, base):
        raise InputError(f"{key}: {config['_target_']} is no {base.__module__}.{base.__name__}")
    return made


def instances(key: str, config: Any, base: type, **defaults: Any) -> list[Any]:
    """Likewise for one config, a list of them, or a mapping by name, where null turns one off."""
    if isinstance(config, list):
        config = dict(enumerate(config))
    if not config:
        return []
    if not isinstance(config, Mapping) or "_target_" in config:
        return [instance(key, config, base, **defaults)]
    return [instance(f"{key}.{n}", one, base, **defaults) for n, one in config.items() if one]
