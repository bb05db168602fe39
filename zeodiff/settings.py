"""Checks of a config's values, so that a mistyped one is named before any work is done."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, get_type_hints

from pydantic import ConfigDict, ValidationError, create_model

from zeodiff.errors import InputError


def check_values(config: Mapping[str, Any], prefix: str = "", **types: Any) -> None:
    """Refuse a config whose value for one of these keys is not of its type."""
    _validated(config, {key: (kind, ...) for key, kind in types.items()}, prefix, "ignore")


def arguments_for(
    function: Callable[..., Any], config: Mapping[str, Any], prefix: str, given: str = ""
) -> dict[str, Any]:
    """`config` as the annotated arguments of `function`, but for the one that is `given`."""
    hints = get_type_hints(
        function.__init__ if inspect.isclass(function) else function, include_extras=True
    )
    fields, extra = {}, "forbid"
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            extra = "allow"
        elif name != given:
            default = ... if parameter.default is parameter.empty else parameter.default
            fields[name] = hints.get(name, Any), default
    values = _validated(config, fields, prefix, extra)
    return {key: values[key] for key in config}


def _validated(
    config: Mapping[str, Any], fields: dict[str, Any], prefix: str, extra: Any
) -> dict[str, Any]:
    options = ConfigDict(extra=extra, arbitrary_types_allowed=True, protected_namespaces=())
    try:
        return dict(create_model("Settings", __config__=options, **fields).model_validate(config))
    except ValidationError as error:
        fault = error.errors()[0]
        key = f"{prefix}{fault['loc'][0]}"
        if fault["type"] == "extra_forbidden":
            raise InputError(f"{key} is no setting; choose from {', '.join(fields)}") from None
        if fault["type"] == "missing":
            raise InputError(f"{key} needs a value") from None
        reason = fault["msg"].replace("Input", "it").partition(", unable")[0]
        raise InputError(f"{key} is {fault['input']!r}, but {reason}") from None
