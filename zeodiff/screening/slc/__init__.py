"""The modified Sanders-Leslie-Catlow core-shell potential for silica, and relaxation on it."""

from zeodiff.screening.slc.calculator import SLCCalculator
from zeodiff.screening.slc.quartz import alpha_quartz, quartz_energy_kj_mol_si
from zeodiff.screening.slc.relaxation import Mode, Relaxed, relax, relax_net
from zeodiff.screening.slc.silica import RelaxationError

__all__ = [
    "Mode",
    "RelaxationError",
    "Relaxed",
    "SLCCalculator",
    "alpha_quartz",
    "quartz_energy_kj_mol_si",
    "relax",
    "relax_net",
]
