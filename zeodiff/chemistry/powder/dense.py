"""The dense phases that a gel gives when it is heated too hard or too long."""

import numpy as np
import pandas as pd

from zeodiff.chemistry.oxides import is_phosphate
from zeodiff.chemistry.powder.pattern import Pattern

# The main spacings in Å of each phase at room temperature, with their rough heights.
_LINES = {
    "quartz": {4.255: 20, 3.343: 100, 2.457: 8, 2.281: 8},
    "cristobalite": {4.04: 100, 3.136: 10, 2.841: 11, 2.487: 14},
    "tridymite": {4.33: 90, 4.11: 100, 3.87: 20, 3.82: 50, 2.975: 25, 2.50: 16, 2.31: 16},
    "berlinite": {4.28: 25, 3.367: 100, 2.471: 7, 2.306: 7},
    "AlPO4 cristobalite": {4.08: 100, 3.16: 10, 2.867: 10, 2.506: 20},
    "AlPO4 tridymite": {4.37: 100, 4.13: 95, 3.86: 60, 3.00: 15, 2.53: 20},
    "quartz-type GeO2": {4.32: 20, 3.43: 100, 2.494: 11, 2.365: 22, 2.282: 13},
    "argutite": {3.11: 100, 2.399: 60},
    "anatase": {3.52: 100, 2.431: 10, 2.378: 20, 2.332: 10},
    "cassiterite": {3.347: 100, 2.643: 75, 2.369: 21},
}
_PHASES_OF = {
    "Si": ("quartz", "cristobalite", "tridymite"),
    "Ge": ("quartz-type GeO2", "argutite"),
    "Ti": ("anatase",),
    "Sn": ("cassiterite",),
    "AlPO4": ("berlinite", "AlPO4 cristobalite", "AlPO4 tridymite"),
}


def dense_pattern(name: str) -> Pattern:
    return Pattern(np.array(list(_LINES[name])), np.array(list(_LINES[name].values()), float))


def dense_phases(gel: pd.Series) -> list[str]:
    """The names of those that a gel's oxides could form."""
    if is_phosphate(gel):
        return list(_PHASES_OF["AlPO4"]) if gel["Al"] > 0 else []
    held = [element for element in ("Si", "Ge", "Ti", "Sn") if gel[element] > 0]
    return [name for element in held for name in _PHASES_OF[element]]
