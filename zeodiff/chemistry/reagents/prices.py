"""The prices on a shelf. They are optional, so one that cannot be read never closes the shelf."""

import logging
import re

import pandas as pd

from zeodiff.tables import numbers

_log = logging.getLogger(__name__)
_GRAMS = {"g": 1.0, "gram": 1.0, "kg": 1000.0}
_CURRENCY = re.compile(r"(?i)[€$£¥₹]|(?<![a-z])(?:EUR|USD|GBP|CHF|CNY|RMB|JPY|INR|SEK)(?![a-z])")
_SYMBOLS = {"EUR": "€", "USD": "$", "GBP": "£", "INR": "₹"}
_PRICE = re.compile(r"(?i)(price|cost)(?![a-z])")
_PER_MASS = re.compile(r"(?i)(?:per|/)[\s_]*(\d+)?[\s_]*(kg|gram|g)(?![a-z])")


def read_prices(table: pd.DataFrame) -> tuple[dict[int, float], str]:
    """The price of a gram by row, and the currency if the table names one.

    The column is headed like `price_per_g`, `Price (€/kg)` or `cost per 100 g`.
    """
    path = table.attrs["path"]
    headings = [h for h in table if _PRICE.match(h) and table[h].notna().any()]
    by_mass = [(heading, per) for heading in headings if (per := _PER_MASS.search(heading))]
    if len(by_mass) != 1:
        if headings:
            _log.warning("%s: prices need one column, headed price_per_g or price_per_kg", path)
        return {}, ""
    heading, per = by_mass[0]
    cells = table[heading].astype(object)
    written = " ".join([heading, *table.attrs["units"].get(heading, []), *map(str, cells.dropna())])
    currencies = {_SYMBOLS.get(c.upper(), c.upper()) for c in _CURRENCY.findall(written)}
    if len(currencies) > 1:
        listed = " and ".join(sorted(currencies))
        _log.warning("%s: its prices are in %s, so none is used", path, listed)
        return {}, ""
    plain = table.copy()
    plain[heading] = cells.map(lambda c: _bare(c, per.groups()) if isinstance(c, str) else c)
    plain.attrs["units"] = {}
    faults: dict[int, str] = {}
    prices = numbers(plain, heading, rows=cells.dropna().index, faults=faults).dropna()
    for row in prices.index[~prices.between(0, 1e12)]:
        faults[row] = f"{path}, row {row}, column {heading}: a price cannot be {prices[row]:g}"
    for fault in list(faults.values())[:5]:
        _log.warning("%s. That reagent has no price.", fault)
    grams = max(int(per[1] or 1), 1) * _GRAMS[per[2].lower()]
    return (prices.drop(list(faults), errors="ignore") / grams).to_dict(), "".join(currencies)


def _bare(cell: str, mass: tuple[str, ...]) -> str:
    """Without its currency, and without a "per kg" that only repeats its heading's."""
    cell = _PER_MASS.sub(lambda per: "" if per.groups() == mass else per[0], cell)
    return _CURRENCY.sub("", cell).strip()
