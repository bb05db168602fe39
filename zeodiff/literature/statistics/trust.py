"""How far a tabulated time, temperature or amount of alkali can be believed."""

import re

import numpy as np
import pandas as pd

from zeodiff.chemistry.gel import ALKALINE_EARTHS, ALKALIS
from zeodiff.chemistry.oxides import is_phosphate
from zeodiff.evaluation.nearness import FILLER_H
from zeodiff.products.features import bases

# An autoclave takes about this long to warm through in an oven. Published times up to it are from
# microwave ovens, tubes and membranes, though ZeoSyn does not say so.
WARMING_H = 2
# Our copy of ZeoSyn filled its gaps with these. By the excess over the authors' own sample, about
# half of the times of 24 h are real, and three quarters of the temperatures of 150 °C.
_FILLER_C = 150
_REAL_AT_FILLER_H, _REAL_AT_FILLER_C = 0.5, 0.75

_SALT_OR_ACID = re.compile(
    r"(?i)\b(H2|Na2|K2)SO4|\b(H|Na|K|Li|Cs)(Cl|Br|NO3)\b|(sul(f|ph)uric|hydrochloric|nitric) acid"
    r"|(sodium|potassium) (chloride|bromide|nitrate|sul(f|ph)ate)"
)
_ALUMINIUM_SALT = re.compile(r"(?i)Al2?\(?(SO4|NO3|Cl)|alumini?um (chloride|nitrate|sul(f|ph)ate)")
_OH_PER_AL_SALT = 3


def time_trust(hours: pd.Series) -> np.ndarray:
    """From 0 to 1: the chance that each is a real time in an oven."""
    return np.select([~(hours > WARMING_H), hours == FILLER_H], [0, _REAL_AT_FILLER_H], 1.0)


def temperature_trust(celsius: pd.Series) -> np.ndarray:
    """From 0 to 1: the chance that each is a real temperature."""
    return np.select([celsius.isna(), celsius == _FILLER_C], [0, _REAL_AT_FILLER_C], 1.0)


def as_hydroxides(routes: pd.DataFrame) -> pd.DataFrame:
    """The routes with only that alkali which was a base, since a plan weighs all of it as one.

    It adds `is_base_known`, which is false where a paper lists a salt or an acid with no amount,
    and `most_oh` and `least_oh`: the net hydroxide if the OSDA was a hydroxide, and if a salt.
    """
    base, listed = bases(routes), routes["precursors"]
    alkali = base["alkali"]
    matters = (alkali > 0) & (routes["F"] == 0) & ~is_phosphate(routes)
    has_salt, has_al_salt = (
        listed.map(lambda text, found=pattern.search: bool(found(text))).astype(bool)
        for pattern in (_SALT_OR_ACID, _ALUMINIUM_SALT)
    )
    is_stated = base["net_oh"] < 0.99 * alkali  # the paper's own figure
    spent = _OH_PER_AL_SALT * routes["Al"] * has_al_salt
    left = base["net_oh"].where(is_stated, alkali - spent).where(matters, alkali)
    is_known = ~matters | is_stated | (~has_salt & (left > 0))
    left = left.where(is_known, alkali)
    is_known &= routes["H2O"].notna() | (alkali > 0)  # or else little but Si/Al was extracted
    kept = (left / alkali).fillna(1)
    most = base["net_oh"].where(is_stated, base["net_oh"] - (alkali - left))
    return routes.assign(
        **{name: kept * routes[name] for name in (*ALKALIS, *ALKALINE_EARTHS)},
        is_base_known=is_known,
        most_oh=most.where(is_known),
        least_oh=np.minimum(most, left.where(left > 0, most)).where(is_known),
    )
