"""A map of every row of a ranking, however many, with those that pass the filters in colour."""

import base64
import io
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from zeodiff.errors import InputError
from zeodiff.reports.screening.ranking import viewer_path
from zeodiff.reports.screening.viewer import viewer_landmarks
from zeodiff.screening.candidates import HULL, OWN_HULL, shortlist
from zeodiff.screening.selection import Filters, chosen_rows
from zeodiff.screening.stored import StoredRanking
from zeodiff.storage.atomic import write_bytes
from zeodiff.tables.outputs import check_output

_LABELS = {
    "map_1": "first axis of the ranker's map",
    "map_2": "second axis",
    "volume_a3_si": "volume, Å³/Si",
    "above_quartz_kj_mol_si": "energy above quartz, kJ/mol Si",
}
_PANELS = (("map_1", "map_2"), ("volume_a3_si", "above_quartz_kj_mol_si"))
_GREYS = LinearSegmentedColormap.from_list("count", ["0.85", "0.5"])
_STRAY_SHARE = 1e-3  # So many at each end are drawn at the edge, and do not set the scale.
_MARKED_PER_RANGE = 5
_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>
<style>body{{font-family:system-ui,sans-serif;max-width:1400px;margin:1em auto}}
div{{position:relative}}img{{width:100%;display:block}}
i{{position:absolute;width:12px;height:12px;margin:-6px;font-style:normal}}
i:hover::after{{content:attr(aria-label);position:absolute;bottom:14px;left:-90px;z-index:1;
white-space:pre;background:#fff;border:1px solid #888;padding:4px 8px}}</style>
<div><img alt="{title}" src="data:image/png;base64,{picture}">{marks}</div>
<p>Point at a circle or a cross for its name.</p></html>"""


def check_map_output(out: str | Path, ranking: str | Path) -> None:
    check_output(out, [ranking], (".html", ".png"))


def write_map(
    ranking: str | Path, out: str | Path, filters: Filters | None = None, *, own_hull: bool = False
) -> None:
    """A .png, or an .html page that also names the short list and the known frameworks."""
    check_map_output(out, ranking)
    stored = StoredRanking(ranking)
    if missing := [name for name in (*_LABELS, HULL, "shortlist") if name not in stored.columns]:
        raise InputError(f"a map needs the ranking's column {missing[0]}")
    everything = stored.read(_LABELS).dropna()
    if everything.empty:
        raise InputError(f"{ranking} has no row with a place on the map")
    chosen = chosen_rows(stored, filters, own_hull, _LABELS)
    hull = OWN_HULL if OWN_HULL in chosen else HULL
    chosen = chosen.dropna(subset=[*_LABELS, hull])
    # Only the ranking's own chemiscope file is sure to have the landmarks of the same ranker.
    known = chosen[chosen["same_as"].notna()] if "same_as" in chosen else chosen[:0]
    known = pd.concat(
        [known.assign(id=known.get("same_as")), viewer_landmarks(viewer_path(ranking))]
    )
    known, best = known.drop_duplicates("id"), shortlist(chosen, _MARKED_PER_RANGE)

    title = f"{Path(ranking).name}: {len(everything):,} structures"
    title += f", of which {len(chosen):,} pass the filters and are in colour" * bool(filters)
    for models in stored.read(["models"], everything.index[:1]).dropna().to_numpy().flat:
        title += f". Ranker: {models}"
    figure = Figure((13, 6), dpi=130, layout="constrained")
    figure.suptitle(title, parse_math=False)
    panels = figure.subplots(1, 2)
    colours = Normalize(*np.quantile(chosen[hull], [0.001, 0.95]) if len(chosen) else (0, 1))
    for axes, (x, y) in zip(panels, _PANELS, strict=True):
        _draw(axes, x, y, everything, chosen, hull, colours, pd.concat([known, best]))
        axes.plot(known[x], known[y], "+", ms=5, mew=0.8, color="black", label="known frameworks")
        axes.plot(best[x], best[y], "o", ms=9, mfc="none", mec="crimson", label="short list")
    rest = [Patch(color=_GREYS(0.5), label="the rest, darker where more")] * bool(filters)
    handles = [*panels[0].lines, *rest]
    figure.legend(handles=handles, loc="outside lower center", ncols=3, frameon=False)
    label = f"least {'own ' * (hull == OWN_HULL)}hull distance at each place, kJ/mol Si"
    figure.colorbar(panels[0].images[-1], ax=panels, label=label, extend="both")
    figure.savefig(picture := io.BytesIO(), format="png")
    if Path(out).suffix.lower() == ".png":
        write_bytes(out, picture.getvalue())
        return
    marks = [
        _mark(axes, row[x], row[y], f"{row['id']}\nscore {row['score']:.2f}{more}")
        for axes, (x, y) in zip(panels, _PANELS, strict=True)
        for rows in (known, best)
        for _, row in rows.iterrows()
        for more in [f"\nhull distance {row[hull]:.1f} kJ/mol Si" * bool(pd.notna(row[hull]))]
    ]
    encoded = base64.b64encode(picture.getvalue()).decode()
    write_bytes(
        out, _PAGE.format(title=escape(title), picture=encoded, marks="".join(marks)).encode()
    )


def _draw(
    axes: Axes,
    x: str,
    y: str,
    everything: pd.DataFrame,
    chosen: pd.DataFrame,
    hull: str,
    colours: Normalize,
    marked: pd.DataFrame,
) -> None:
    """On a grid: how many rows lie at each place, in grey, and the best of the chosen ones."""
    bins, limits = int(np.clip(len(everything) ** 0.5, 70, 220)), {}
    for name in x, y:
        ends = np.quantile(everything[name], [_STRAY_SHARE, 1 - _STRAY_SHARE], method="nearest")
        ends = np.append(ends, marked[name].dropna())
        margin = 0.04 * np.ptp(ends) or 1.0
        limits[name] = ends.min() - margin, ends.max() + margin

    def cells(rows: pd.DataFrame) -> np.ndarray:
        across, up = (np.interp(rows[n], limits[n], (0, bins - 1e-6)).astype(int) for n in (x, y))
        return up * bins + across

    counts, least = np.bincount(cells(everything), minlength=bins**2), np.full(bins**2, np.inf)
    np.minimum.at(least, cells(chosen), chosen[hull].to_numpy(float))
    for grid, shades, norm in (
        (counts, _GREYS, LogNorm(1, counts.max() + 1)),
        (least, "viridis", colours),
    ):
        extent = (*limits[x], *limits[y])
        axes.imshow(
            grid.reshape(bins, bins),
            shades,
            norm,
            origin="lower",
            extent=extent,
            aspect="auto",
            interpolation="nearest",
        )
    axes.set(xlabel=_LABELS[x], ylabel=_LABELS[y], xlim=limits[x], ylim=limits[y])


def _mark(axes: Axes, x: float, y: float, text: str) -> str:
    place = axes.transData.transform((x, y))
    if not axes.bbox.contains(*place):
        return ""
    left, bottom = 100 * axes.figure.transFigure.inverted().transform(place)
    return f'<i style="left:{left:.2f}%;top:{100 - bottom:.2f}%" aria-label="{escape(text)}"></i>'
