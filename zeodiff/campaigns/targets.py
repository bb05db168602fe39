"""A campaign's target. A name is only ever a name, and a structure is kept in the folder."""

from functools import lru_cache
from pathlib import Path

from zeodiff.campaigns.files import as_file, safe_file_name
from zeodiff.chemistry.codes import canonical_code, similar_codes
from zeodiff.chemistry.framework import load_framework
from zeodiff.chemistry.names import find_material, similar_materials
from zeodiff.chemistry.target import Target
from zeodiff.errors import InputError, blaming

MAX_STRUCTURE_BYTES = 10_000_000


@blaming("target")
def named_target(name: str) -> Target:
    name = name.strip()[:100]
    if code := canonical_code(name):
        return Target(name, load_framework(code))
    if material := find_material(name):
        return Target(name, load_framework(material.framework), material)
    if not name:
        raise InputError("name a material, such as SSZ-13, or a framework code, such as CHA")
    near = [*similar_materials(name), *similar_codes(name)][:4]
    hint = f" Did you mean {' or '.join(near)}?" * bool(near)
    raise InputError(
        f"{name!r} is no known material or framework code.{hint} For any other, give its structure"
    )


@blaming("structure")
def uploaded_target(file_name: str, content: bytes) -> Target:
    """Its `typed` is the name to keep the file under."""
    from zeodiff.chemistry.structure.files import READERS  # ASE is slow to import

    if len(content) > MAX_STRUCTURE_BYTES:
        raise InputError(f"a structure file has at most {MAX_STRUCTURE_BYTES // 10**6} MB")
    with as_file(file_name, content) as path:
        if path.suffix.lower() not in READERS and path.name not in ("POSCAR", "CONTCAR"):
            listed = ", ".join(READERS)
            raise InputError(f"give the structure unpacked, in a file that ends with {listed}")
        return Target(path.name, load_framework(path))


def stored_target(folder: Path, name: str, is_structure: bool) -> Target:
    if not is_structure:
        return named_target(name)
    if not (path := structure_path(folder, name)).is_file():
        raise InputError(f"the campaign's structure, {path}, is missing")
    return _structure(path, path.stat().st_mtime_ns)


def structure_path(folder: Path, name: str) -> Path:
    return folder / "structure" / safe_file_name(name)


@lru_cache(maxsize=64)
def _structure(path: Path, changed_ns: int) -> Target:
    return Target(path.name, load_framework(path))
