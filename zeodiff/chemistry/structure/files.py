"""Read structures from files and folders, one at a time."""

import gzip
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import ase.db
import ase.io
from ase import Atoms

from zeodiff.chemistry.structure.bare import bare_framework, check_size
from zeodiff.chemistry.structure.cif import cif_structures, parse_cif_block
from zeodiff.chemistry.structure.native import is_gulp, parse_gulp, parse_vesta, parse_xsd
from zeodiff.errors import InputError

# What a folder is searched for. A file that is named outright may be anything that ASE reads.
NATIVE_PARSERS = {".vesta": parse_vesta, ".xsd": parse_xsd} | dict.fromkeys(
    (".gin", ".grs", ".res"), parse_gulp
)
STRUCTURE_SUFFIXES = {
    *(".cif", ".xyz", ".extxyz", ".db", ".traj", ".vasp", ".poscar", ".car", ".pdb", ".xsf"),
    *NATIVE_PARSERS,
}
ID_KEYS = ("id", "name", "structure_id", "database_id", "label")
DATABASE_PAGE_ROWS = 500

Loader = Callable[[], Atoms]
Found = Iterator[tuple[str, Loader]]


@dataclass(frozen=True)
class StructureEntry:
    """A structure that has been found but not parsed. It can be sent to another process."""

    id: str
    source: Path
    _load: Loader

    def read(self) -> Atoms:
        """Parse the structure, or raise an InputError that says what is wrong with it."""
        try:
            atoms = self._load()
        except InputError:
            raise
        except Exception as error:  # ASE's many readers fail in as many ways.
            raise InputError(_unreadable(error)) from error
        check_size(len(atoms))
        return atoms


def read_structure(path: str | Path) -> Atoms:
    """The one structure in a file, with all of its atoms."""
    entries = list(islice(iter_structures([path]), 2))
    if len(entries) > 1:
        raise InputError(f"{path} holds several structures; give a file with one")
    try:
        return entries[0].read()
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def read_framework(path: str | Path) -> Atoms:
    """The bare framework of the one structure in a file."""
    atoms = read_structure(path)
    try:
        return bare_framework(atoms)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def iter_structures(paths: Iterable[str | Path]) -> Iterator[StructureEntry]:
    """Every structure in the files and folders, in order.

    A missing path is refused at once. A damaged file or structure is an entry whose `read` raises.
    The id is the file's stem or, in a file of several, the structure's own id, else `stem:number`.
    """
    files = [file for path in paths for file in _files_at(Path(path).expanduser())]
    return chain.from_iterable(map(_entries, files))


def _files_at(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in sorted(path.rglob("*"))
        if _unzipped(file).suffix.lower() in STRUCTURE_SUFFIXES
        or file.name.startswith(("POSCAR", "CONTCAR"))
        if file.is_file() and not any(p.startswith(".") for p in file.relative_to(path).parts)
    ]
    if not files:
        raise InputError(f"{path} holds no structure files, such as .cif, .extxyz or .db")
    return files


def _entries(path: Path) -> Iterator[StructureEntry]:
    stem = _unzipped(path).stem
    found = _guarded(path)
    head = list(islice(found, 2)) or [("", partial(_refuse, "the file holds no structure"))]
    for number, (own_id, load) in enumerate(chain(head, found), 1):
        yield StructureEntry(stem if len(head) == 1 else own_id or f"{stem}:{number}", path, load)


def _guarded(path: Path) -> Found:
    readers = {".cif": _cif, ".xyz": _xyz, ".extxyz": _xyz, ".db": _database}
    readers |= dict.fromkeys(NATIVE_PARSERS, _native)
    try:
        yield from readers.get(_unzipped(path).suffix.lower(), _any_format)(path)
    except InputError as error:
        yield "", partial(_refuse, str(error))
    except Exception as error:  # ASE's many readers fail in as many ways.
        yield "", partial(_refuse, _unreadable(error))


def _cif(path: Path) -> Found:
    with _open(path) as file:
        blocks = cif_structures(file.read())
    for name, text in blocks.items():
        yield name, partial(parse_cif_block, text)


def _native(path: Path) -> Found:
    with _open(path) as file:
        text = file.read()
    suffix = _unzipped(path).suffix.lower()
    if suffix == ".res" and not is_gulp(text):  # SHELX and AIRSS use this suffix too.
        yield from _any_format(path)
    else:
        yield "", partial(NATIVE_PARSERS[suffix], text)


def _xyz(path: Path) -> Found:
    """Frames are cut apart here: ASE would index the whole file, and stop at one bad frame."""
    with _open(path) as file:
        frame: list[str] = []
        for line in file:
            if line.strip().isdigit() and len(frame) > 1:
                yield _xyz_frame(frame)
                frame = []
            if frame or line.strip():
                frame.append(line)
        if frame:
            yield _xyz_frame(frame)


def _xyz_frame(lines: list[str]) -> tuple[str, Loader]:
    keys = re.findall(r"""(\w+)\s*=\s*("[^"]*"|'[^']*'|\S+)""", "".join(lines[1:2]))
    own_id = _own_id({key: value.strip("\"'") for key, value in keys})
    atom_lines = [line for line in lines[2:] if line.strip()]
    if lines[0].strip() != str(len(atom_lines)):
        cause = f"the XYZ frame announces {lines[0].strip()[:20]!r} atoms and has {len(atom_lines)}"
        return own_id, partial(_refuse, cause)
    return own_id, partial(_parse_xyz, "".join(lines[:2] + atom_lines))


def _parse_xyz(text: str) -> Any:
    return ase.io.read(io.StringIO(text), format="extxyz")


def _database(path: Path) -> Found:
    """In pages, because ASE fetches the whole of a selection into memory."""
    database = ase.db.connect(path, type="db", use_lock_file=False)
    last = 0
    while rows := list(database.select(f"id>{last}", sort="id", limit=DATABASE_PAGE_ROWS)):
        for row in rows:
            atoms = Atoms(row.numbers, row.positions, cell=row.cell, info=row.key_value_pairs)
            atoms.pbc = row.pbc
            yield _own_id(atoms.info) or str(row.id), atoms.copy
        last = rows[-1].id


def _any_format(path: Path) -> Found:
    for atoms in ase.io.iread(path, do_not_split_by_at_sign=True):
        yield _own_id(atoms.info), atoms.copy


def _own_id(keys: Mapping[str, Any]) -> str:
    lowered = {key.lower(): value for key, value in keys.items()}
    return next((str(lowered[key]) for key in ID_KEYS if key in lowered), "")


def _open(path: Path) -> IO[str]:
    opener: Any = gzip.open if path.suffix == ".gz" else open
    return opener(path, "rt", encoding="utf-8-sig", errors="replace")


def _unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix == ".gz" else path


def _unreadable(error: Exception) -> str:
    return f"cannot be read as a structure ({type(error).__name__}: {str(error)[:200]})"


def _refuse(cause: str) -> Atoms:
    raise InputError(cause)
