"""All that `sample` and `suggest` ask of a generator of gels."""

from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, TypeAlias, runtime_checkable

import pandas as pd

from zeodiff.chemistry.framework import Framework
from zeodiff.errors import InputError


@runtime_checkable
class GelGenerator(Protocol):
    """Anything with this method can be the `model` of `sample` and `suggest`.

    Every trained model is one. It may also have a `provenance`, from which a plan says what it was
    trained on. Constraints are met by keeping the draws that fit them.

    Examples
    --------
    >>> import pandas as pd, zeodiff
    >>> class OneGel:
    ...     def draw(self, framework, osda, n, seed):
    ...         gel = {"Si": 1, "SDA": 0.25, "H2O": 25, "temperature_C": 170, "time_h": 48}
    ...         return pd.DataFrame([gel] * n)
    >>> zeodiff.suggest("MFI", "TPAOH", model=OneGel()).recipes[0].formula
    '1 SiO2 : 0.25 TPAOH : 25 H2O'
    """

    def draw(self, framework: Framework, osda: str, n: int, seed: int) -> pd.DataFrame:
        """n independent draws, the same for the same seed. `osda` is a SMILES, or "" for none.

        Give a recipe table, or a column for each component (`Si`, `Na`, `SDA`, `H2O`) in atoms or
        molecules on any scale. Both have `temperature_C` and `time_h`.
        """


GeneratorLike: TypeAlias = GelGenerator | str | Path | None


def as_generator(model: GeneratorLike) -> GelGenerator:
    """The generator itself, or the one in a model file. None is the shipped model."""
    if isinstance(model, GelGenerator):
        return model
    if model is not None and not isinstance(model, str | PathLike):
        raise InputError(
            f"a model is a model file or an object with a `draw` method, not {type(model).__name__}"
        )
    return _shipped() if model is None else _loaded(model)


def _loaded(path: str | Path | None = None) -> GelGenerator:
    from zeodiff.models.recipe_model import load_model  # torch takes seconds to import

    return load_model(path)


_shipped = cache(_loaded)  # it stays warm from one job to the next


def provenance_of(generator: GelGenerator) -> dict[str, Any]:
    return getattr(generator, "provenance", {})
