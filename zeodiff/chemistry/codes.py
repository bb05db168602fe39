"""The IZA's three-letter framework codes, and the shipped table of what was computed for each."""

import json
import re
import unicodedata
from functools import cache
from typing import Any

from zeodiff.storage.model_file import SHIPPED_DIR

TABLE_PATH = SHIPPED_DIR / "frameworks.json"
# * marks disorder and a dash an interrupted framework; word processors restyle both.
_MARKS = re.compile(r"^[\s*∗\-‐-―−]+|[\s*∗]+$")


@cache
def shipped_table() -> dict[str, Any]:
    return json.loads(TABLE_PATH.read_bytes())


@cache
def known_codes() -> tuple[str, ...]:
    return tuple(shipped_table()["frameworks"])


@cache
def codes_by_topology() -> dict[str, str]:
    """Where two codes have one net, the older stands for it: UOE for EOS, and MRE for RFE."""
    records = shipped_table()["frameworks"].items()
    newest_first = sorted(records, key=lambda item: not item[1]["source"].startswith("iza/recent"))
    return {record["topology_key"]: code for code, record in newest_first}


@cache
def distinct_codes() -> tuple[str, ...]:
    """One code for each known net."""
    return tuple(sorted(codes_by_topology().values()))


def canonical_code(text: str) -> str | None:
    """`*BEA`, `bea` and `-CLO` give BEA, BEA and CLO. Anything but a known code gives None."""
    code = _letters(text)
    return code if code in shipped_table()["frameworks"] else None


def similar_codes(text: str, limit: int = 6) -> list[str]:
    """The known codes that one slip of the hand would turn into this text, likeliest first."""
    typed = _letters(text).translate(str.maketrans("015", "OIS"))

    def slip(code: str) -> int | None:
        if code in re.split(r"[^A-Z]+", typed):
            return -1
        if sorted(code) == sorted(typed):
            return 0
        shorter, longer = sorted((code, typed), key=len)
        if len(typed) == 3:
            wrong = [place for place in range(3) if code[place] != typed[place]]
            return 3 - wrong[0] if len(wrong) == 1 else None
        return 1 if any(longer[:i] + longer[i + 1 :] == shorter for i in range(4)) else None

    slips = {code: rank for code in known_codes() if (rank := slip(code)) is not None}
    return sorted(slips, key=slips.__getitem__)[:limit]


def _letters(text: str) -> str:
    return _MARKS.sub("", unicodedata.normalize("NFKC", text)).upper()
