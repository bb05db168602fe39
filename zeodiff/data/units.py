"""The units that times, temperatures and amounts are typed in."""

from zeodiff.tables.typed_numbers import Units

TIME_UNITS_H: Units = {
    **dict.fromkeys(["min", "mins", "minutes"], 1 / 60),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours", "std"], 1.0),
    **dict.fromkeys(["d", "day", "days", "tag", "tage"], 24.0),
    **dict.fromkeys(["weeks", "week", "wk", "wks", "w"], 168.0),
}
TEMPERATURE_UNITS_C: Units = {
    **dict.fromkeys(["°c", "c", "°", "degc", "oc"], 1.0),
    "k": lambda kelvin: kelvin - 273.15,
}
CONDITION_UNITS = {"temperature_C": TEMPERATURE_UNITS_C, "time_h": TIME_UNITS_H}
AMOUNT_UNITS_MOL = {"mol": 1.0, "moles": 1.0, "mmol": 1e-3, "μmol": 1e-6, "umol": 1e-6}
MASS_UNITS_G = {"g": 1.0, "gram": 1.0, "grams": 1.0, "mg": 1e-3, "kg": 1e3}
VOLUME_UNITS_ML = {"ml": 1.0, "cm3": 1.0, "μl": 1e-3, "ul": 1e-3, "l": 1e3}
