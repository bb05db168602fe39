"""From draws to the few gels worth running: repair them, drop the doubtful, and then choose.

A new rule of chemistry is a `Check`, added to `CHECKS` in `vetting.py`.
"""

from zeodiff.planning.selection.brief import Brief
from zeodiff.planning.selection.stage import Selection, select
from zeodiff.planning.selection.vetting import Vetted, vet

__all__ = ["Brief", "Selection", "Vetted", "select", "vet"]
