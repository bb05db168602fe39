"""What papers agree on: a pair's common gels, and the ranges in which frameworks form.

These are fitted to a generator's training routes and kept in its model file, so they pass the same
split as the generator does. None comes from fewer than three papers.
"""

from zeodiff.literature.statistics.record import (
    Statistics,
    fit_statistics,
    statistics_after,
    statistics_of,
)

__all__ = ["Statistics", "fit_statistics", "statistics_after", "statistics_of"]
