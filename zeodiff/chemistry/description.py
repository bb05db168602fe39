"""A framework's density, rings and pores, for people to read."""

import os
from html import escape
from itertools import islice
from typing import Any

from zeodiff.chemistry.codes import canonical_code
from zeodiff.chemistry.likeness import CHANNEL_RINGS
from zeodiff.chemistry.names import find_material
from zeodiff.chemistry.target import TargetLike, find_target

_LABELS = {
    "t_atoms": "T atoms in the cell",
    "distinct_t_sites": "Topologically distinct T sites",
    "interrupted": "Interrupted",
    "framework_density": "Framework density (T/1000 Å³)",
    "td10": "Topological density TD10",
    "ring_sizes": "Ring sizes",
    "channel_dimensionality": "Channel dimensionality",
    "channel_rings": "Channel ring in each dimension",
    "largest_included_sphere": "Largest included sphere (Å)",
    "largest_free_sphere": "Largest free sphere (Å)",
    "largest_free_sphere_2d": "  that travels in two dimensions (Å)",
    "largest_free_sphere_3d": "  that travels in three (Å)",
    "accessible_volume_percent": "Accessible volume (%)",
    "nearest_frameworks": "Nearest known frameworks",
}


class Description(dict[str, Any]):
    """A dictionary of descriptors that prints, and shows in a notebook, as a labelled list."""

    def _heading(self) -> str:
        name, code = self["name"], self["code"]
        topology = f"has the topology of {code}" if code else "matches no known framework"
        return name if name == code else f"{name} {topology}"

    def _rows(self) -> list[tuple[str, str]]:
        shown = self | {
            "channel_rings": [self[key] for key in CHANNEL_RINGS if self[key]] or "none"
        }
        return [(label, _text(shown[key])) for key, label in _LABELS.items()]

    def __str__(self) -> str:
        lines = [f"  {label:<38}{text}" for label, text in self._rows()]
        return "\n".join([self._heading(), *lines])

    def _repr_html_(self) -> str:
        rows = "".join(f"<tr><th>{a}</th><td>{escape(b)}</td></tr>" for a, b in self._rows())
        return f"<table><caption>{escape(self._heading())}</caption>{rows}</table>"


def describe(target: TargetLike) -> Description:
    """Measure a framework, and find the known ones that are most like it.

    Parameters
    ----------
    target
        A framework code, a material's name, a structure file or an `ase.Atoms`.

    Returns
    -------
    Description
        A dictionary. Sphere diameters are in Å, and `framework_density` in T atoms per 1000 Å³.
        `code` is the known framework with the same topology, or None.

    Examples
    --------
    >>> describe("SSZ-13")["ring_sizes"]
    [4, 6, 8]
    """
    found = find_target(target)
    names = {"name": found.framework.name, "code": found.framework.code}
    nearest = {"nearest_frameworks": found.neighbours}
    return Description(names | found.framework.descriptors | nearest)


def is_one_framework(typed: str) -> bool:
    """Whether `describe` can take this, as it cannot a folder or a file of several structures."""
    path = os.path.expanduser(typed)  # noqa: PTH111 (pathlib raises for an unknown ~user)
    if canonical_code(typed) or not os.path.exists(path):  # noqa: PTH110 (or for a long name)
        return True
    if os.path.isdir(path):  # noqa: PTH112
        return find_material(typed) is not None
    from zeodiff.chemistry.structure.files import iter_structures

    return len(list(islice(iter_structures([path]), 2))) == 1


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
