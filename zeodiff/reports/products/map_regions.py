"""The coloured regions of a phase map, drawn on axes that run from 0 to 1."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from scipy.ndimage import distance_transform_edt, gaussian_filter, zoom

from zeodiff.chemistry.oxides import number_text
from zeodiff.products.phase_map import STEPS, PhaseMap

# Mostly Okabe and Ito's colours, which stay apart for the colour-blind. Failures are drab.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#7a52a8", "#c9bb1f", "#56b4e9")
FAILURE_COLOURS = {
    **dict.fromkeys(["amorphous", "failed"], "#8d969e"),
    **{"dense": "#4a3b32", "layered": "#a8865b"},
}
INK, QUIET = "#17212b", "#5b6670"
HALO = [withStroke(linewidth=2, foreground="white")]
_FINER = 6
_ALONG = np.linspace(0, 1, STEPS * _FINER)


def _smooth(values: Any) -> np.ndarray:
    """A finer grid, without the steps that the forest's thresholds leave."""
    grid = np.asarray(values, float).reshape(STEPS, STEPS)
    return zoom(gaussian_filter(grid, 0.7, mode="nearest"), _FINER, order=1)


def draw_regions(axes: Axes, found: PhaseMap, target: str | None) -> tuple[dict, list[Artist]]:
    """Returns the colour of each phase, and the legend's entries.

    A point has the colour of its likeliest framework, unless failure is likelier than all of them
    together. Otherwise a contest among several frameworks would look like a failure.
    """
    table, weight = found.chances.fillna(0), _smooth(found.chances.notna().all(axis=1)).clip(1e-9)
    exists, failures = weight > 0.5, [name for name in table if name in FAILURE_COLOURS]
    leaders = table[table.any(axis=1)].drop(columns=failures).idxmax(axis=1).value_counts().index
    names = [*leaders, *failures]
    chances = np.array([_smooth(table[name]) / weight for name in names])
    fails = chances[len(leaders) :].sum(axis=0) > 0.5
    first = (chances * (np.isin(names, failures)[:, None, None] == fails)).argmax(axis=0)
    regions = {name: (first == place) & exists for place, name in enumerate(names)}
    regions = {name: region for name, region in regions.items() if region.any()}
    frameworks = [name for name in regions if name not in failures]
    colours = dict(zip(frameworks, cycle(PALETTE))) | FAILURE_COLOURS

    depth = (0.1 + 0.65 * np.take_along_axis(chances, first[None], 0)[0]) * exists
    hues = np.array([to_rgb(colours.get(name, "white")) for name in names])[first]
    picture = (1 - depth[..., None] * (1 - hues)).clip(0, 1)
    axes.imshow(picture, origin="lower", extent=(0, 1, 0, 1), aspect="auto")
    legend: list[Artist] = [Patch(color=colours[name], alpha=0.6, label=name) for name in regions]
    for name, region in regions.items():
        _outline(axes, name, region)
    if target in table:
        chance = np.ma.masked_where(~exists, 100 * _smooth(table[target]) / weight)
        lines = axes.contour(_ALONG, _ALONG, chance, _levels(chance), colors=INK, linewidths=0.6)
        axes.clabel(lines, fmt=lambda level: f"{number_text(level)}%", fontsize=7)
        legend.append(Line2D([], [], color=INK, lw=0.6, label=f"chance of {target}"))
    if (strange := (_smooth(~found.is_familiar) > 0.5) & exists).any():
        hatched = axes.contourf(_ALONG, _ALONG, strange, [0.5, 2], colors="none", hatches=["///"])
        hatched.set(edgecolor="white", linewidth=0)
        legend.append(Patch(fc="#b9c0c6", ec="white", hatch="////", label="unlike published gels"))
    if not exists.all():
        legend.append(Patch(fc="white", ec=QUIET, lw=0.5, label="no such gel"))
    return colours, legend


def _levels(percent: np.ndarray) -> np.ndarray:
    """Round chances to draw. They are closer together on a map where the chance varies little."""
    low, high = percent.min(), percent.max()
    levels = np.unique([float(f"{high * share:.1g}") for share in (0.25, 0.5, 0.75, 0.9)])
    is_flat = high > 20 and ((levels > low) & (levels < high)).sum() < 2
    return np.arange(5, 100, 5) if is_flat else levels


def _outline(axes: Axes, name: str, region: np.ndarray) -> None:
    if not region.all():
        rounded = gaussian_filter(region.astype(float), 1.0, mode="nearest")
        axes.contour(_ALONG, _ALONG, rounded, [0.5], colors="white", linewidths=1)
    room = distance_transform_edt(np.pad(region, 1))[1:-1, 1:-1] / len(_ALONG)
    if room.max() > 0.04:
        # Off the middle, where the gel itself is.
        room *= 0.5 + 0.5 * (np.hypot(*np.meshgrid(_ALONG - 0.5, _ALONG - 0.5)) > 0.22)
        row, column = divmod(int(room.argmax()), len(room))
        x = _ALONG[column]
        side = "left" if x < 0.2 else "right" if x > 0.8 else "center"  # clear of the scales
        x = {"left": x / 3, "right": 1 - (1 - x) / 3}.get(side, x)
        label = axes.text(x, _ALONG[row], name, ha=side, va="center", zorder=6)
        label.set(color=INK, size=11, weight="bold", path_effects=HALO, parse_math=False)
