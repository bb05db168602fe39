"""Narrow a ranking, fresh or stored: by channels, by any column, or by the hull of its own rows."""

import operator
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any

import ftfy
import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype
from scipy.spatial import ConvexHull

from zeodiff import tables
from zeodiff.chemistry.framework import CHANNEL_RINGS
from zeodiff.chemistry.structure.files import StructureEntry
from zeodiff.errors import InputError
from zeodiff.screening.candidates import (
    COLUMNS,
    DECIMALS,
    HULL,
    OWN_HULL,
    WHOLE_NUMBERS,
    column_names,
    shortlist_places,
)
from zeodiff.screening.stored import PARQUET, StoredRanking
from zeodiff.tables.cells import fold_name
from zeodiff.tables.reader import TableSource

SMALLEST_CHANNEL_RING = 7
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    **dict.fromkeys((">=", "≥"), operator.ge),
    **dict.fromkeys(("<=", "≤"), operator.le),
    **dict.fromkeys(("==", "="), operator.eq),
    **{"!=": operator.ne, ">": operator.gt, "<": operator.lt},
    "has": lambda cell, word: word in cell.split(),
}
_CONDITION = re.compile(r"\s*([^<>=!≥≤]+?)\s*([<>=!]=|[<>=≥≤]|(?<=\s)has\b)\s*([^<>=]*?)\s*")
# The word between two conditions, unless it stands in quotes.
_JOINT = r"""(?i)\s+{}\s+(?=(?:[^'"]*['"][^'"]*['"])*[^'"]*$)"""
_LONGEST_CONDITION = 2000
_NAMED = 5
_TEXT_COLUMNS = {*COLUMNS} - {*DECIMALS, *WHOLE_NUMBERS}  # An empty one has a number's type.
_HOUSES = ("IZA1", "IZA2", "IZA3")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
# In the `attrs` of a filtered table: how many rows there were, and how many of them had failed.
SELECTED_FROM = "selected_from"
_FOR_SHORTLIST = [
    "id",
    "score",
    "same_as",
    "duplicate_of",
    "volume_a3_si",
    HULL,
    OWN_HULL,
    "shortlist",
]
_AXES = ["map_1", "map_2", "above_quartz_kj_mol_si"]


@dataclass(frozen=True)
class Filters:
    """What a row must have. A structure that failed passes no filter.

    Attributes
    ----------
    dimensions
        In exactly how many dimensions the channels run, from 0 to 3. With a ring size, only
        channels at least that wide count: FER has a two-dimensional system, but a one-dimensional
        10-ring one.
    ring
        The narrowest ring, in T atoms, on the widest way through in that many dimensions.
    min_ring
        The same, but a wider ring passes too.
    where
        Conditions on columns, such as "largest_free_sphere >= 4.5", "house = IZA1",
        "ring_sizes has 3" or, for an empty cell, "same_as =". All must hold. Within one, `and` and
        `or` join several, and `and` binds first. "house = IZA1 or IZA2" names its column once.
    ids
        Only rows with these ids. One that the table lacks is refused.

    Examples
    --------
    >>> rings = {"channel_ring_1d": 10, "channel_ring_2d": [10, 8], "channel_ring_3d": [10, 0]}
    >>> table = pd.DataFrame({"id": ["MFI", "FER"], **rings})
    >>> Filters(dimensions=3, ring=10).apply(table)["id"].tolist()
    ['MFI']
    """

    dimensions: int | None = None
    ring: int | None = None
    min_ring: int | None = None
    where: str | Sequence[str] | None = None
    ids: str | Collection[str] | None = None

    def __post_init__(self) -> None:
        if self.ids is not None:
            given = [self.ids] if isinstance(self.ids, str) else self.ids
            object.__setattr__(self, "ids", tuple(dict.fromkeys(map(str, given))))
        if self.dimensions not in (None, 0, 1, 2, 3):
            raise InputError(
                f"channels have 0 to 3 dimensions, not {self.dimensions}", "dimensions"
            )
        if self.ring is not None and self.min_ring is not None:
            raise InputError("give either a ring size or a least ring size, not both")
        for name in ("ring", "min_ring"):
            size = getattr(self, name)
            if size is not None and (size < SMALLEST_CHANNEL_RING or self.dimensions == 0):
                raise InputError(
                    f"a channel has rings of at least {SMALLEST_CHANNEL_RING} T atoms, and one to "
                    f"three dimensions. For any ring, use the condition 'ring_sizes has {size}'",
                    name,
                )
        _ = self._wishes  # so that one that cannot be read is refused at once

    def __bool__(self) -> bool:
        return self._asks_for_channels or bool(self._wishes) or self.ids is not None

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows that pass. `rank` stays as it is, and `shortlist` is numbered anew."""
        if not self:
            return table
        passes = np.ones(len(table), bool)
        if "status" in table:
            passes &= _tested(table["status"], lambda status: status == "ok")
        if self.ids is not None:
            passes &= (is_named := table["id"].isin(self.ids).to_numpy())
            self.check_ids(table["id"][is_named])
        if self._asks_for_channels:
            if not set(CHANNEL_RINGS) <= set(table):
                raise InputError(
                    "the table has no channel_ring columns, as one from zeodiff 0.2.0 has not. "
                    "Rank its structures again"
                )
            # The three sizes as the digits of one number.
            rings = sum(
                table[n].astype(float) * 100**place for place, n in enumerate(CHANNEL_RINGS)
            )
            passes &= _tested(
                rings,
                lambda n: n >= 0 and self._has_channels([n // 100**p % 100 for p in range(3)]),
            )
        for choices in self._wishes:
            met = [[condition.met_in(table) for condition in choice] for choice in choices]
            passes &= np.any([np.all(each, axis=0) for each in met], axis=0)
        table = table[passes]
        return table.assign(shortlist=shortlist_places(table)) if "shortlist" in table else table

    def check_ids(self, present: Iterable[str]) -> None:
        if missing := sorted(set(self.ids or ()).difference(present)):
            more = f" and {len(missing) - _NAMED:,} more" * (len(missing) > _NAMED)
            named = ", ".join(repr(name[:60]) for name in missing[:_NAMED])
            raise InputError(f"no structure has the id {named}{more}", "ids")

    def may_pass(self, row: Mapping[str, Any]) -> bool:
        """As far as one can tell from a row whose table is not finished."""
        cells = {fold_name(name): cell for name, cell in row.items()} if self._wishes else {}

        def may_hold(condition: _Condition) -> bool:
            return (name := fold_name(condition.column)) not in cells or condition.holds(
                cells[name]
            )

        return (
            self._has_channels([row[name] for name in CHANNEL_RINGS])
            and (self.ids is None or "id" not in row or row["id"] in self._id_set)
            and all(any(all(map(may_hold, one)) for one in choices) for choices in self._wishes)
        )

    @property
    def columns(self) -> list[str]:
        """Those that it reads, as the conditions spell them."""
        named = [each.column for choices in self._wishes for one in choices for each in one]
        return [
            *named,
            "status",
            *["id"] * (self.ids is not None),
            *CHANNEL_RINGS * self._asks_for_channels,
        ]

    def unknown_columns(self, columns: Iterable[str]) -> list[str]:
        known = set(map(fold_name, [*columns, "status", *CHANNEL_RINGS]))
        return [name for name in self.columns if fold_name(name) not in known]

    @cached_property
    def _id_set(self) -> set[str]:
        return set(self.ids or ())

    @cached_property
    def _wishes(self) -> list[list[list["_Condition"]]]:
        """For each of `where`, its choices, each of which is some conditions that must all hold."""
        return list(
            map(_choices, [self.where] if isinstance(self.where, str) else self.where or [])
        )

    @property
    def _asks_for_channels(self) -> bool:
        return (self.dimensions, self.ring, self.min_ring) != (None, None, None)

    def _has_channels(self, rings: Sequence[int]) -> bool:
        least = self.ring or self.min_ring
        wide = [size for size in rings if size >= (least or SMALLEST_CHANNEL_RING)]
        if self.dimensions is None:
            return least is None or (bool(wide) and self.ring in (None, wide[0]))
        return len(wide) == self.dimensions and (self.ring is None or wide[-1] == self.ring)


def select(
    ranking: TableSource, filters: Filters | None = None, *, own_hull: bool = False
) -> pd.DataFrame:
    """The rows of a ranking that pass the filters.

    Parameters
    ----------
    ranking
        A ranking's file, or its table.
    filters
        What a row must have.
    own_hull
        Whether to add each energy above the hull of all rows, in kJ/mol Si, before filtering.

    Examples
    --------
    >>> table = pd.DataFrame({"id": ["a", "b"], "score": [1.2, -0.3]})
    >>> select(table, Filters(where="score > 0"))["id"].tolist()
    ['a']
    """
    if isinstance(ranking, pd.DataFrame):
        return filtered(_with_own_hull(ranking) if own_hull else ranking, filters)
    stored = StoredRanking(ranking)
    return (
        whole_rows(stored, chosen_rows(stored, filters, own_hull))
        if filters or own_hull
        else stored.read()
    )


def chosen_rows(
    stored: StoredRanking, filters: Filters | None, own_hull: bool = False, also: Iterable[str] = ()
) -> pd.DataFrame:
    """`select`, with only the columns that choosing needs, and those in `also`."""
    needed = [*_FOR_SHORTLIST, *_AXES * own_hull, *(filters.columns if filters else ()), *also]
    if filters and (unknown := filters.unknown_columns([*stored.columns, *[OWN_HULL] * own_hull])):
        raise _no_column(unknown[0], stored.columns)
    return select(stored.read(needed), filters, own_hull=own_hull)


def whole_rows(stored: StoredRanking, chosen: pd.DataFrame) -> pd.DataFrame:
    """Some of `chosen_rows`, with their other columns."""
    others = stored.read([name for name in stored.columns if name not in chosen], chosen.index)
    names = [name for name in stored.columns if name != OWN_HULL or HULL not in chosen]
    if OWN_HULL in chosen and OWN_HULL not in names:
        names.insert(names.index(HULL) + 1, OWN_HULL)
    cells = {name: (chosen if name in chosen else others)[name] for name in names}
    table = pd.DataFrame(cells, copy=False)
    table.attrs = chosen.attrs
    return table


def read_ids(texts: Iterable[str]) -> list[str]:
    """Each text is ids between commas, a file of one id on each line, or a table with `id`."""
    ids: list[str] = []
    for text in texts:
        if not os.path.isfile(text):  # noqa: PTH113 (pathlib raises for an overlong name)
            ids += text.split(",")
        elif Path(text).suffix.lower() == PARQUET:
            ids += list(StoredRanking(text).read(["id"])["id"].dropna())
        elif Path(text).suffix.lower() in (".txt", ""):
            ids += ftfy.guess_bytes(Path(text).read_bytes())[0].removeprefix("\ufeff").splitlines()
        else:
            ids += list(tables.texts(tables.read_table(text, ["id"]), "id"))
    if not (ids := [name.strip() for name in ids if name.strip()]):
        raise InputError("no ids were given", "ids")
    return ids


def _tested(cells: pd.Series, holds: Callable[[Any], bool]) -> np.ndarray:
    """Each distinct value is tested once."""
    places, values = pd.factorize(cells)
    return np.array([*map(holds, values.tolist()), holds(np.nan)], bool)[places]


def _choices(text: str) -> list[list["_Condition"]]:
    if len(text) > _LONGEST_CONDITION:
        raise InputError(
            f"a condition may have {_LONGEST_CONDITION:,} characters; for many ids, give ids",
            "where",
        )
    choices: list[list[_Condition]] = []
    for choice in re.split(_JOINT.format("or"), text):
        if choices and not _CONDITION.match(choice):  # only a value, as in "house = IZA1 or IZA2"
            *others, last = choices[-1]
            if last.sign not in ("=", "==", "has"):
                raise InputError(
                    f"{text[:60]!r}: name the column again after 'or', or use 'and'", "where"
                )
            choices.append([*others, _Condition.parse(f"{last.column} {last.sign} {choice}")])
        else:
            choices.append(
                [_Condition.parse(one) for one in re.split(_JOINT.format("and"), choice)]
            )
    return choices


def _no_column(name: str, columns: list[str]) -> InputError:
    if name.startswith("("):
        return InputError(
            "conditions take no brackets: 'and' binds before 'or', and separate ones all hold",
            "where",
        )
    near = get_close_matches(name, columns, cutoff=0.5) or columns
    return InputError(f"there is no column {name}; try {', '.join(near)}", "where")


@dataclass(frozen=True)
class _Condition:
    column: str
    sign: str
    value: str

    @classmethod
    def parse(cls, text: str) -> "_Condition":
        if not (found := _CONDITION.fullmatch(text)):
            advice = "In a shell, put it in quotes"
            if re.search("[<>=≥≤]", text):  # so the shell has let it through
                advice = "Join several by and or by or, each with one of <, <=, =, !=, >=, > or has"
            raise InputError(
                f"{text[:60]!r} is not one condition, such as 'score > 0'. {advice}", "where"
            )
        return cls(found[1], found[2], found[3].strip("'\"").casefold())

    def met_in(self, table: pd.DataFrame) -> np.ndarray:
        """Row by row, if the condition makes sense in its column."""
        columns = {fold_name(name): name for name in table}
        if (name := columns.get(fold_name(self.column))) is None:
            raise _no_column(self.column, list(table))
        cells, is_order = table[name], self.sign not in ("=", "==", "!=", "has")
        if name not in COLUMNS and cells.isna().all():  # a key, of which nothing is known yet
            wants = ""
        elif is_bool_dtype(cells):
            wants = "true or false" * (is_order or self.value not in ("true", "false"))
        elif name not in _TEXT_COLUMNS and is_numeric_dtype(cells):
            is_wrong = not _NUMBER.fullmatch(self.value) and (is_order or bool(self.value))
            wants = "a number" * is_wrong
        else:
            wants = "text, by =, != or has" if is_order else self._text_wanted(name)
        if wants:
            raise InputError(
                f"{name} {self.sign} {self.value}: compare {name} with {wants}", "where"
            )
        is_number = is_numeric_dtype(cells) and not is_bool_dtype(cells) and self.sign != "has"
        if is_number and _NUMBER.fullmatch(self.value):  # as `holds` has it, for all at once
            return np.asarray(_COMPARISONS[self.sign](cells.to_numpy(float), float(self.value)))
        return _tested(cells, self.holds)

    def _text_wanted(self, name: str) -> str:
        """What to give instead of a value that no row could have, which would fail silently."""
        if name == "house" and self.value.upper() not in (*_HOUSES, ""):
            return f"one of {', '.join(_HOUSES)}"
        if name == "ring_sizes" and self.sign == "has":
            return "one size in each condition" * (not self.value.isdigit())
        is_one_word = self.sign == "has" or re.fullmatch(r"same_as|nearest_\d", name)
        return "one word in each condition" * bool(is_one_word and re.search(r"\s", self.value))

    def holds(self, cell: Any) -> bool:
        compare = _COMPARISONS[self.sign]
        if pd.isna(cell):
            return compare in (operator.eq, operator.ne) and compare("", self.value)
        if isinstance(cell, str | bool) or self.sign == "has" or not _NUMBER.fullmatch(self.value):
            return compare(str(cell).casefold(), self.value)
        return compare(cell, float(self.value))


def filtered(table: pd.DataFrame, filters: Filters | None) -> pd.DataFrame:
    """`Filters.apply`, with a note of what there was to choose from."""
    if not filters:
        return table
    kept = filters.apply(table)
    failed = (
        int(_tested(table["status"], lambda status: status != "ok").sum())
        if "status" in table
        else 0
    )
    kept.attrs = {SELECTED_FROM: (len(table), failed)}
    return kept


def check_filters(
    filters: Filters,
    empty: pd.DataFrame,
    own_hull: bool,
    entries: Iterable[StructureEntry] | None,
) -> None:
    """Refuse a bad condition before the work. `entries` is None if they can be read only once."""
    reserved = [*empty, OWN_HULL]
    empty = empty.assign(**{OWN_HULL: 0.0}) if own_hull else empty
    names = filters.unknown_columns(empty)
    if entries is not None and (names or filters.ids is not None):
        ids, keys = set(), set[str]()
        for entry in entries:
            ids.add(entry.id)
            keys.update(entry.keys)
        filters.check_ids(ids)
        names = list(column_names(keys, reserved).values())
    replace(filters, ids=None).apply(empty.reindex(columns=[*empty, *dict.fromkeys(names)]))


def _with_own_hull(table: pd.DataFrame) -> pd.DataFrame:
    """Add each row's energy above the hull of all rows, and order the short list by that.

    It works from the table's rounded figures, so a stored ranking gives what a fresh one does.
    """
    if missing := [name for name in (*_AXES, HULL) if name not in table]:
        raise InputError(f"a hull needs the ranking's column {missing[0]}")
    rows = table[_AXES].dropna()
    distances = pd.Series(_above_hull(rows.to_numpy(float)).round(3) + 0.0, rows.index)
    table = table.drop(columns=OWN_HULL, errors="ignore")
    table.insert(list(table).index(HULL) + 1, OWN_HULL, distances)
    return table.assign(shortlist=shortlist_places(table)) if "shortlist" in table else table


def _above_hull(points: np.ndarray) -> np.ndarray:
    if len(points) < 3 or np.linalg.matrix_rank(points[:, :2] - points[0, :2], tol=1e-6) < 2:
        raise InputError("a hull needs at least three structures that are not in line on the map")
    # A point overhead makes a solid of three structures too, and is on no lower face.
    overhead = [*points[:, :2].mean(axis=0), points[:, 2].max() + 1]
    planes = ConvexHull(np.vstack([points, overhead])).equations
    # Under a convex surface, the plane of every other face lies below the face that is there.
    floor = np.full(len(points), -np.inf)
    x, y, energy = points.T.copy()
    for a, b, c, d in planes[planes[:, 2] < -1e-9]:
        np.maximum(floor, -(a * x + b * y + d) / c, out=floor)
    return energy - floor


def check_any_passed(table: pd.DataFrame, out: str | Path, advice: str = "") -> None:
    if table.empty:
        older = ", and still holds an earlier result" * Path(out).exists()
        raise InputError(
            f"no structure passes the filters, so {out} was not written{older}{advice}"
        )
