"""What most of a set of published routes rely on that a gel's numbers leave out."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import pandas as pd

from zeodiff.chemistry.gel import ELEMENTS
from zeodiff.chemistry.names import osda_label
from zeodiff.literature.precursors import named_solvents, starting_zeolites


@dataclass(frozen=True)
class Feature:
    routes: int  # that have it
    words: str
    examples: str = ""


def count_of(count: int, total: int, kind: str) -> str:
    if total == 1:
        return f"The one {kind} route"
    return (
        f"All {total} {kind} routes" if count == total else f"{count} of the {total} {kind} routes"
    )


def _commonest(names: Iterable[str]) -> str:
    listed = list(filter(None, names))
    spellings = {name.casefold(): name for name in reversed(listed)}
    commonest = Counter(name.casefold() for name in listed).most_common(3)
    return ", ".join(spellings[name] for name, _ in commonest) or "unnamed"


def _features(routes: pd.DataFrame, held: Collection[str]) -> Iterator[Feature]:
    seeds = [text for text in routes["seed"] if text]
    if "seeds" not in held:
        yield Feature(len(seeds), "used seeds", _commonest(", ".join(seeds).split(", ")))
    sources = [names for text in routes["precursors"] if (names := starting_zeolites(text))]
    examples = _commonest(name for names in sources for name in names)
    if "parent" not in held:
        yield Feature(len(sources), "started from another zeolite", examples)

    # An amount that a paper left out is NaN, and the component was there all the same.
    counts = (routes[[*ELEMENTS, "F", "acid", "SDA", "SDA2", "solvent"]] != 0).sum()
    for name, count in counts[counts > 0].items():
        if name in held:
            continue
        having = routes[routes[name] != 0]
        if name == "SDA":
            yield Feature(count, "used an OSDA")
        elif name == "SDA2":
            seconds = zip(having["osda2"], having["osda2_name"], strict=True)
            named = _commonest(osda_label(key) or key or typed for key, typed in seconds)
            yield Feature(count, f"used a second OSDA ({named}), which is missing here")
        elif name == "solvent":
            named = _commonest(n for text in having["precursors"] for n in named_solvents(text))
            yield Feature(count, f"used a solvent ({named}), which is missing here")
        else:
            yield Feature(count, f"used {name}, which is missing here")


def shared_features(routes: pd.DataFrame, held: Collection[str]) -> list[Feature]:
    """Those of more than half of the routes, for a gel of the `held` components.

    `held` also has "seeds" and "parent" where the weigh-out gives them.
    """
    return [feature for feature in _features(routes, held) if feature.routes > len(routes) / 2]
