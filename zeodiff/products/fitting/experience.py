"""Sum up what the training gels cover."""

import numpy as np
import pandas as pd

from zeodiff.data.outcomes import FAILURES
from zeodiff.products.familiarity import LEAST_PAPERS, QUANTITIES, Experience, markers, quantities
from zeodiff.products.fitting.corpus import UNPUBLISHED
from zeodiff.products.record import CHEMISTRIES, chemistry_of


def _enough(by_paper: pd.Series) -> int:
    """The papers that must reach a bound, so that a few slips, such as kelvin for °C, set none."""
    return max(LEAST_PAPERS, int((by_paper > 0).sum()) // 100)


def experience_of(gels: pd.DataFrame, plausible: np.ndarray, reports: pd.DataFrame) -> Experience:
    """`plausible` is each gel's plausibility to a critic that did not see it."""
    lowest, highest = np.zeros((2, len(CHEMISTRIES), len(QUANTITIES)))
    held = pd.DataFrame(markers(gels), gels.index)
    failure_papers = np.zeros((len(CHEMISTRIES), held.shape[1]), int)
    for chemistry, rows in gels.groupby(chemistry_of(gels)):
        by_paper = quantities(rows).groupby(rows["paper"])
        lowest[chemistry] = by_paper.min().apply(lambda v: v.nsmallest(_enough(v)).max())
        highest[chemistry] = by_paper.max().apply(lambda v: v.nlargest(_enough(v)).min())
        failed = rows[rows["outcome"].isin(FAILURES)]
        failure_papers[chemistry] = held.loc[failed.index].groupby(failed["paper"]).any().sum()
    successes = plausible[gels["outcome"] == "framework"]
    papers = reports[reports["paper"] != UNPUBLISHED].groupby("osda")["paper"].nunique()
    return Experience(
        lowest=lowest,
        highest=highest,
        failure_papers=failure_papers,
        plausibilities=np.quantile(successes, np.linspace(0, 1, 201)),
        osda_papers=papers.to_dict(),
    )
