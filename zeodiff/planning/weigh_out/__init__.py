"""From a gel to grams of real reagents."""

from zeodiff.planning.weigh_out.batch import weigh_out
from zeodiff.planning.weigh_out.bench import Bench
from zeodiff.planning.weigh_out.result import Addition, CannotWeigh, WeighOut
from zeodiff.planning.weigh_out.written import weigh, weigh_formula

__all__ = ["Addition", "Bench", "CannotWeigh", "WeighOut", "weigh", "weigh_formula", "weigh_out"]
