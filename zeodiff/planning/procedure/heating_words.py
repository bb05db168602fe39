"""Times and temperatures in words."""

import math

from zeodiff.chemistry.oxides import number_text


def time_text(hours: float) -> str:
    in_days = hours >= 48 and hours % 12 == 0
    return f"{number_text(hours / 24)} d" if in_days else f"{number_text(hours, 4)} h"


def conditions_text(temperature_C: float, time_h: float) -> str:
    heat = f"{number_text(temperature_C, 4)} °C"
    heat = "temperature not reported" if math.isnan(temperature_C) else heat
    return f"{heat}, {'time not reported' if math.isnan(time_h) else time_text(time_h)}"
