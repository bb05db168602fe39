"""What a chemist wants to make: a framework, with a composition if a material was named."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from zeodiff.chemistry.codes import canonical_code
from zeodiff.chemistry.framework import Framework, load_framework, nearest_frameworks
from zeodiff.chemistry.names import Material, find_material, similar_materials
from zeodiff.errors import InputError

NEIGHBOURS = 5


@dataclass(frozen=True)
class Target:
    typed: str
    framework: Framework
    material: Material | None = None
    remark: str = ""  # where it came from, for the plan's heading

    @property
    def title(self) -> str:
        name = self.material.name if self.material else self.framework.name
        code = self.framework.code
        return name if code in (None, name) else f"{name} ({code})"

    @cached_property
    def neighbours(self) -> list[str]:
        return [code for code, _ in nearest_frameworks(self.framework, NEIGHBOURS)]


def find_target(text: str | Path) -> Target:
    """From a framework code, a material's name or a structure file."""
    typed = str(text)
    if isinstance(text, Path) or canonical_code(typed):
        return Target(typed, load_framework(text))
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
