"""Syntheses as a chemist would note them, to check how a table was read."""

from collections.abc import Mapping

import pandas as pd

from zeodiff.chemistry.gel import GEL_COLUMNS
from zeodiff.chemistry.names import osda_label
from zeodiff.chemistry.oxides import number_text, oxide_formula
from zeodiff.data.outcomes import FAILURES
from zeodiff.data.sheet import OSDA_SLOTS

_MAX_ROWS, _MAX_REASONS = 30, 20
_IN_WORDS = {"unspecified": "failed", "unclear": "in doubt", "pending": "no product yet"}


def tally(reasons: Mapping[str, int]) -> str:
    """The rows that were left out, with a line for each reason."""
    total = sum(reasons.values())
    lines = [f"\n  {count:>6,}  {why}" for why, count in list(reasons.items())[:_MAX_REASONS]]
    return f"{total:,} {'row' if total == 1 else 'rows'} left out{''.join(lines)}"


def synthesis_lines(table: pd.DataFrame) -> list[str]:
    """A line for each of the first syntheses: what came out, the conditions and the gel."""
    lines = []
    for row, synthesis in table.head(_MAX_ROWS).iterrows():
        keys = {role: synthesis[column] for column, role, _ in OSDA_SLOTS}
        labels = {role: osda_label(key) or key for role, key in keys.items()}
        gel = oxide_formula(synthesis[list(GEL_COLUMNS)].astype(float), labels)
        temperature, time = (number_text(synthesis[c], 4) for c in ("temperature_C", "time_h"))
        lines.append(f"row {row}: {product_text(synthesis)}, {temperature} °C, {time} h, {gel}")
    return lines + [f"... and {len(table) - _MAX_ROWS:,} more"] * (len(table) > _MAX_ROWS)


def product_text(synthesis: pd.Series) -> str:
    outcome = synthesis["outcome"]
    names = [
        "/".join(phase.frameworks) or (phase.kind if phase.kind in FAILURES else phase.name)
        for phase in synthesis["phases"]
    ]
    phases = " + ".join(name.replace("unspecified", "unknown") for name in names)
    if outcome not in _IN_WORDS:
        return phases
    return _IN_WORDS[outcome] + f" ({phases})" * (phases not in ("", "unknown"))
