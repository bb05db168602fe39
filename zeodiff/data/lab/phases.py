"""What came out of a synthesis, from such as "SSZ-13 + trace MOR" or "CHA (10%), amorphous"."""

import re
from dataclasses import dataclass
from functools import lru_cache

from zeodiff.chemistry.codes import canonical_code, similar_codes
from zeodiff.chemistry.names import find_material, similar_materials
from zeodiff.errors import InputError

_NO_ZEOLITE = re.compile(
    r"(?i)am(orph.*)?\.?|fail\w*|dense\b.*|layer\w*\b.*|lamellar|unknown\b.*|unidentified\b.*"
    r"|(not?|non|kein\w*)\b.*|nothing|none|pending|tbd|n[./]?[ad]\.?|[-–—0]*|.*intergrowth.*"
    r"|gel|clear\b.*|(α-)?quart?z|cristobalite?|tridymite?|berlinite"
    r"|magadiite|kenyaite|boehmite|geo2|impurit\w+"
)
_MINOR = (
    r"traces?(?: of)?|tr\.|minor|(?:a )?little|some|small amounts?(?: of)?|spur(?:en)?(?: von)?"
    r"|wenig|(?<=\w )impurity|(?<=\()impurity"
)
_MAJOR = r"main(?:ly)?|major|mostly|largely|predominantly"
_QUALIFIER = re.compile(
    rf"(?i)(?<!\w)(?:(?P<minor>{_MINOR})|(?P<major>{_MAJOR})|pure(?![ -]?silica)|rein"
    r"|[~<>]?\s*(?P<percent>\d+(?:[.,]\d+)?)\s*%)(?!\w)"
)
_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
# A comma parts phases, except in "10,5%" and "CHA, trace". Nothing does so inside brackets.
_BETWEEN = re.compile(
    rf"(?i)(?:[+;&]|>(?!\s*\d)|,(?!\d+\s*%|\s*(?:{_MINOR}|[\d.]+\s*%)\s*(?:[+;,]|$))"
    r"|\b(?:and|with|und|mit)\b)(?![^()]*\))"
)
_MEASURE = re.compile(r"(?i)yield|ausbeute|[ck]r[yi]stall?init")
_MAX_LENGTH = 500


@dataclass(frozen=True)
class _Phase:
    name: str
    rank: int  # 0 is called major, 1 is plain and 2 is called minor
    percent: float | None
    in_doubt: bool


@lru_cache(maxsize=4096)
def framework_codes(product: str) -> tuple[str, ...]:
    """The zeolites, most plentiful first. None unless the main phase is surely one of them."""
    first, *others = [p for part in _BETWEEN.split(product[:_MAX_LENGTH]) for p in _phases(part)]
    phases = [first, *(phase for phase in others if not _is_remark(phase))]
    stated = [phase.percent for phase in phases if phase.percent is not None]
    rest = 100 - sum(stated)
    phases.sort(key=lambda p: (p.rank, -(rest if p.percent is None else p.percent)))
    main = phases[0]
    if main.rank == 2 or main.in_doubt:
        return ()
    if _code(main.name):
        return tuple(dict.fromkeys(filter(None, (_code(phase.name) for phase in phases))))
    is_intergrowth = "/" in main.name and all(map(_is_known, main.name.split("/")))
    if is_intergrowth or _NO_ZEOLITE.fullmatch(main.name):
        return ()
    near = [*similar_materials(main.name), *similar_codes(main.name)][:3]
    raise InputError(
        f"the product {main.name[:40]!r} is no known framework or material"
        + (f" (did you mean {' or '.join(near)}?)" if near else "")
        + "; write amorphous, dense or unknown where there was no zeolite"
    )


def _is_remark(phase: _Phase) -> bool:
    if phase.percent is None:
        return not (phase.name and _is_known(phase.name))
    return bool(_MEASURE.search(phase.name))


def _code(name: str) -> str | None:
    material = find_material(name) if name else None
    return material.framework if material else canonical_code(name)


def _is_known(name: str) -> bool:
    return bool(_code(name.strip()) or _NO_ZEOLITE.fullmatch(name.strip()))


def _phases(part: str) -> list[_Phase]:
    """One phase, then any that its brackets name. Other brackets qualify it, or are remarks."""
    others: list[_Phase] = []

    def kept(brackets: re.Match[str]) -> str:
        if not _QUALIFIER.sub("", brackets[0]).strip("()[]?, "):
            return f" {brackets[0]}"
        for inner in (_phase(text, plain_rank=2) for text in _BETWEEN.split(brackets[1])):
            if len(inner.name) > 2 and _is_known(inner.name):  # (a) is a footnote
                others.append(inner)
        return ""

    is_one_name = find_material(part.strip()) and "?" not in part  # such as (Ga)ZSM-5
    return [_phase(part if is_one_name else _BRACKETS.sub(kept, part), plain_rank=1), *others]


def _phase(text: str, plain_rank: int) -> _Phase:
    found = {k: v for q in _QUALIFIER.finditer(text) for k, v in q.groupdict().items() if v}
    percent = float(found["percent"].replace(",", ".")) if "percent" in found else None
    rank = 2 if "minor" in found else 0 if "major" in found else 1 if percent else plain_rank
    name = re.sub(r"[(\[][\s,]*[)\]]", "", _QUALIFIER.sub("", text).replace("?", "")).strip(" ,\n")
    return _Phase(name, rank, percent, "?" in text)
