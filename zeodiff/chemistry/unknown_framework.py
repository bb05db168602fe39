"""What to tell someone whose target is neither a code nor a file."""

import os
from pathlib import Path

from zeodiff.chemistry.codes import similar_codes


def why_unknown(target: str, path: Path) -> str:
    from zeodiff.chemistry.names.materials import find_material

    if not target.strip():
        return "no framework was given; give a code such as CHA, or a structure file"
    if os.path.isdir(path):  # noqa: PTH112
        return f"{target} is a folder; give a framework code or one structure file"
    if path.suffix[1:].isalpha():
        return f"the structure file {target} does not exist"
    if material := find_material(target):
        return f"{target!r} is a material, not a framework code. Did you mean {material.framework}?"
    similar = similar_codes(target)
    hint = f" Did you mean {', '.join(similar)}?" if similar else ""
    return (
        f"{target!r} is neither a known framework code nor a file.{hint} "
        "For a framework that has no code here, give its structure file"
    )
