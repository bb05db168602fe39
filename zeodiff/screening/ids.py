"""An id for each structure that no other in the same run has."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path, PurePath

from zeodiff.chemistry.structure.files import StructureEntry, file_stem
from zeodiff.errors import InputError
from zeodiff.tables.cells import fold_name

_KEYS_NAMED = 20


def with_own_ids(
    entries: Iterable[StructureEntry], files: list[Path], id_key: str | None
) -> Iterator[StructureEntry]:
    """Files that share a stem take their folders. An id that comes again takes its file, or #2."""
    labels, first_sources, repeats = _file_labels(files), dict[str, Path](), Counter[str]()
    keys_seen, has_id_key = dict[str, None](), False
    for entry in entries:
        name, stem = entry.id, file_stem(entry.source)
        label = labels.get(entry.source, stem)
        if name.partition(":")[0] == stem:
            name = label + name.removeprefix(stem)
        if id_key is not None:
            named = [v for key, v in entry.keys.items() if fold_name(key) == fold_name(id_key)]
            name, has_id_key = next(filter(None, named), name), has_id_key or bool(named)
            if len(keys_seen) < _KEYS_NAMED:
                keys_seen |= dict.fromkeys(entry.keys)
        if label and first_sources.get(name, entry.source) != entry.source:
            name = f"{label}:{name}" if name != label else f"{entry.source.parent.name}/{name}"
        unique = name
        while unique in first_sources:
            repeats[name] += 1
            unique = f"{name}#{repeats[name] + 1}"
        first_sources[unique] = entry.source
        yield replace(entry, id=unique)
    if id_key is not None and first_sources and not has_id_key:
        found = ", ".join(list(keys_seen)[:_KEYS_NAMED]) or "none"
        raise InputError(f"no structure has the key {id_key!r}; their keys are: {found}", "id_key")


def _file_labels(files: list[Path]) -> dict[Path, str]:
    """For files that share a stem: the path from the folder that holds them all."""
    namesakes, labels = defaultdict(list), dict[Path, str]()
    for file in dict.fromkeys(files):
        namesakes[file_stem(file)].append(file)
    for stem, group in namesakes.items():
        if len(group) > 1:
            levels = zip(*(file.parent.parts for file in group), strict=False)
            shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
            paths = [PurePath(*file.parts[shared:]) for file in group]
            if len({path.parent for path in paths}) == len(paths):
                paths = [path.parent / stem for path in paths]
            labels |= {file: path.as_posix() for file, path in zip(group, paths, strict=True)}
    return labels
