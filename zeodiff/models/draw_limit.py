"""The most draws that one job may ask for."""

from numbers import Integral

from zeodiff.errors import InputError

MAX_DRAWS = 2_000_000  # over all queries


def check_draws(n: int, queries: int = 1) -> None:
    if not isinstance(n, Integral):
        raise InputError(f"the number of draws must be a whole number such as 100, not {n!r}")
    if n < 1:
        raise InputError(f"the number of draws must be at least 1, not {n}")
    if n * queries > MAX_DRAWS:
        raise InputError(f"{n * queries:,} draws in all is over the limit of {MAX_DRAWS:,}")
