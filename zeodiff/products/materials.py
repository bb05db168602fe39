"""Whether a gel has the composition that a material's name stands for."""

import pandas as pd

from zeodiff.chemistry.names import Material
from zeodiff.models.constraints import foreign_elements


def misfits(gels: pd.DataFrame, material: Material) -> pd.Series:
    """For each gel, why it cannot give the material, such as "has P", or "" if it can."""
    faults = {f"has {name}": gels[name] > 0 for name in sorted(foreign_elements(material))}
    faults |= {f"has no {name}": gels[name] == 0 for name in sorted(material.present)}
    found = pd.DataFrame(faults)
    return pd.Series([" and ".join(found.columns[row]) for row in found.to_numpy()], gels.index)
