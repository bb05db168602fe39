"""The shape of one rule of chemistry."""

import pandas as pd

from zeodiff.cautions import Caution
from zeodiff.models.constraints import Constraints
from zeodiff.planning.selection.brief import Brief


class Check:
    """A rule that gels must meet. Each method takes a whole gel table, and has a default."""

    fault = ""  # what is wrong with a gel that fails
    remedy = ""  # what the chemist can change, if every gel does
    repair_note: Caution | None = None  # goes with a gel that was repaired
    is_essential = False  # if so, a request that no gel passes is refused, not warned of
    repairs_exactly = False  # if so, the repair is made again after rounding
    spares_common_gels = False  # if so, a gel that several papers agree on passes regardless
    # Where fewer gels than this pass, they are flukes: all are kept, and the rest get a warning.
    least_share = 0.05
    steers_up_to = 1.0  # if a greater share fails, `steer` would lead too far from the literature

    def repair(self, gels: pd.DataFrame, brief: Brief) -> pd.DataFrame:
        """The gels, mended where that can be done."""
        return gels

    def fails(self, gels: pd.DataFrame, brief: Brief) -> pd.Series:
        """Marks the gels that still break the rule."""
        return pd.Series(False, gels.index)

    def is_waived(self, brief: Brief) -> bool:
        """Whether the chemist asked for just this, and so gets a warning in place of other gels."""
        return False

    def steer(self, brief: Brief) -> Constraints:
        """Components to add or rule out when most draws fail, so that the next ones pass."""
        return Constraints()
