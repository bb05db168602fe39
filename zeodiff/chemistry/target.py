"""What a chemist wants to make: a framework, with a composition if a material was named."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from zeodiff.chemistry.codes import canonical_code
from zeodiff.chemistry.framework import Framework, load_framework, nearest_frameworks
from zeodiff.chemistry.names import Material, find_material, similar_materials
from zeodiff.errors import InputError

if TYPE_CHECKING:
    from ase import Atoms

NEIGHBOURS = 5
TargetLike: TypeAlias = "str | Path | Atoms | Framework | Target"


@dataclass(frozen=True)
class Target:
    """What to make. Every job takes one, or anything that `find_target` turns into one.

    Attributes
    ----------
    typed
        The code, name or path as it was given, which output tables repeat.
    framework
        The net, with its atoms and descriptors.
    material
        The composition that a material's name implies. None for a code or a structure.

    Examples
    --------
    >>> find_target("SSZ-13")
    <Target SSZ-13 (CHA)>
    """

    typed: str
    framework: Framework
    material: Material | None = None
    remark: str = ""  # where it came from, for the plan's heading

    def __repr__(self) -> str:
        return f"<Target {self.title}>"

    @property
    def title(self) -> str:
        name = self.material.name if self.material else self.framework.name
        code = self.framework.code
        return name if code in (None, name) else f"{name} ({code})"

    @cached_property
    def neighbours(self) -> list[str]:
        return [code for code, _ in nearest_frameworks(self.framework, NEIGHBOURS)]


def find_target(target: TargetLike) -> Target:
    """The framework, and any composition, that a name or a structure stands for.

    Parameters
    ----------
    target
        A framework code, a material's name, a structure file, an `ase.Atoms` or a `Framework`.
        A `Target` is returned as it is.

    Examples
    --------
    >>> sorted(find_target("SAPO-34").material.present)
    ['Al', 'P', 'Si']
    """
    if isinstance(target, Target):
        return target
    if not isinstance(target, str | os.PathLike):
        framework = target if isinstance(target, Framework) else load_framework(target)
        return Target(framework.name, framework)
    typed = str(target)
    if not isinstance(target, str) or canonical_code(typed):
        return Target(typed, load_framework(target))
    # A file named zsm-5.cif is a file, but a folder named beta doesn't hide the material.
    if not os.path.isfile(typed):  # noqa: PTH113 (pathlib raises for an overlong name)
        if material := find_material(typed):
            return Target(typed, load_framework(material.framework), material)
        if len(typed) > 3 and not Path(typed).suffix and (near := similar_materials(typed)):
            raise InputError(
                f"{typed!r} is not a known material, framework code or file. Known names like it: "
                f"{', '.join(near)}. For any other material, give its code or its structure file"
            )
    return Target(typed, load_framework(typed))
