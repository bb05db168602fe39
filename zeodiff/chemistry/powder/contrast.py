"""The peaks by which one phase shows among others."""

from collections.abc import Iterable, Sequence

import numpy as np

from zeodiff.chemistry.powder.pattern import GRID_DEG, Pattern

_LEAST_HEIGHT, _STRONG_HEIGHT = 10, 20
_FEWEST_PEAKS = 3
# A peak is hidden if, within the error of its position, another phase has this share of it.
_HIDING_SHARE = 0.25
_ERROR_DEG, _CELL_ERROR = 0.1, 0.01
_APART_DEG = 0.4


def main_peaks(pattern: Pattern, most: int) -> list[float]:
    """The 2θ of the peaks to expect. Weak ones are left out, since disorder can erase them."""
    strong = [angle for angle, _ in pattern.peaks(_STRONG_HEIGHT)]
    tallest = strongest_peaks(pattern, most)
    count = sum(any(abs(angle - other) < _ERROR_DEG for other in strong) for angle in tallest)
    return strongest_peaks(pattern, min(most, max(count, _FEWEST_PEAKS)))


def strongest_peaks(
    pattern: Pattern,
    most: int,
    beside: Pattern | None = None,
    others: Iterable[Pattern] = (),
    taken_deg: Sequence[float] = (),
) -> list[float]:
    """The 2θ of a pattern's tallest peaks that show `beside` a main phase, in rising order.

    A peak that one of the `others` shares says less, so it counts as half as tall. One at an
    angle of `taken_deg` says nothing.
    """
    blank = np.zeros(len(GRID_DEG))
    main = beside.profile if beside else blank
    rest = np.max([blank, *(other.profile for other in others)], axis=0)
    worth = {}
    for angle, height in pattern.peaks(_LEAST_HEIGHT):
        error = _ERROR_DEG + _CELL_ERROR * angle
        near = abs(GRID_DEG - angle) <= error
        is_taken = any(abs(angle - other) <= error for other in taken_deg)
        if main[near].max() < _HIDING_SHARE * height and not is_taken:
            worth[angle] = height / (1 if rest[near].max() < _HIDING_SHARE * height else 2)
    found: list[float] = []
    for angle in sorted(worth, key=worth.__getitem__, reverse=True):
        if len(found) < most and all(abs(angle - other) > _APART_DEG for other in found):
            found.append(angle)
    return sorted(round(angle, 1) for angle in found)
