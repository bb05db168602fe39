"""What to draw recipes for: a target and an OSDA, as the user typed them."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from zeodiff.chemistry.names import resolve_osda
from zeodiff.chemistry.target import Target, find_target
from zeodiff.errors import InputError, naming
from zeodiff.tables import read_table, texts
from zeodiff.tables.cells import is_nothing

Query = tuple[Target, str]  # with the OSDA as it was typed


def read_query_rows(path: str | Path, needs_osda: bool = True) -> dict[int, tuple[str, str]]:
    """Each row's target and OSDA as typed, by row number."""
    aliases = {"target": "framework", "osda smiles": "osda", "smiles": "osda"}
    table = read_table(path, ["framework", *["osda"] * needs_osda], aliases=aliases)
    if table.empty:
        raise InputError(f"{path} has a header but no queries")
    targets, osdas = texts(table, "framework"), texts(table, "osda")
    if (targets == "").any():
        raise InputError(f"{path}, row {(targets == '').idxmax()}: no framework")
    return {row: (targets[row], "" if is_nothing(osda) else osda) for row, osda in osdas.items()}


def locate(target: str, queries_path: str | Path) -> str:
    """A structure file named in a table is looked for beside that table first."""
    beside = Path(queries_path).parent / target
    return str(beside) if Path(target).suffix and beside.is_file() else target


def read_targets(path: str | Path) -> list[Query]:
    """Each row's target, and its OSDA as typed, from a table of queries."""
    queries, find = [], cache(find_target)
    for row, (typed, osda) in read_query_rows(path).items():
        with naming(f"{path}, row {row}"):
            resolve_osda(osda)
            queries.append((replace(find(locate(typed, path)), typed=typed), osda))
    return queries


def read_frameworks(path: str | Path) -> list[Target]:
    """Each target of a table once. The table needs no column of OSDAs."""
    targets: dict[str, Target] = {}
    for row, (typed, _) in read_query_rows(path, needs_osda=False).items():
        with naming(f"{path}, row {row}"):
            targets[typed] = replace(find_target(locate(typed, path)), typed=typed)
    return list(targets.values())
