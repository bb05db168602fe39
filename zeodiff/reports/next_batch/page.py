"""A batch as one HTML page that needs no network and prints well."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from zeodiff.chemistry.gel import ALKALIS
from zeodiff.chemistry.oxides import FRAMEWORK_FORMERS, is_phosphate
from zeodiff.data.listing import product_text
from zeodiff.errors import InputError
from zeodiff.planning.next_batch.contents import Batch
from zeodiff.planning.next_batch.coordinates import COORDINATES, points
from zeodiff.products.phase_map import phase_map
from zeodiff.reports.next_batch import wording
from zeodiff.reports.plans.page import page_environment
from zeodiff.reports.products.map_figure import MAP_NOTE, map_figure
from zeodiff.reports.products.page import picture_url
from zeodiff.reports.products.wording import formula_text, percent_text

_LISTED_RUNS, _MAPPED_RUNS = 40, 1000


def batch_map(batch: Batch, axes: Sequence[str] = ()) -> Figure:
    """What is expected round the first recipe, after the lab's results, with its runs on it.

    `axes` are up to two of what `phase_map` takes, such as "Si/Al" or "Na/T=0.1:0.6".
    """
    if len(axes) > 2:
        raise InputError("a phase map has two axes")
    proposed = pd.DataFrame([proposal.gel for proposal in batch.proposals]).infer_objects()
    own = pd.concat([batch.notebook.runs, batch.notebook.pending]).sort_index().tail(_MAPPED_RUNS)
    if own["id"].duplicated().any():  # each table counts its runs from 1
        own = own.assign(id=own["label"].str.removeprefix("run "))
    beside = pd.concat([table for table in (proposed, own) if len(table)], ignore_index=True)
    x, y = [*(axes or _most_varied(proposed.iloc[0], beside)), None, None][:2]
    found = phase_map(batch.belief, proposed.iloc[0], None, x, y, beside)
    published = None if batch.published is None else batch.published.assign(outcome="framework")
    return map_figure(found, published, own, proposed, batch.belief.column, centre_label="")


def _most_varied(centre: pd.Series, gels: pd.DataFrame) -> list[str]:
    """The two axes along which the runs and the recipes lie furthest apart."""
    basis = "Al" if is_phosphate(centre) else "Si"
    formers = [name for name in FRAMEWORK_FORMERS if name != basis and centre[basis] > 0]
    axes = {name: f"{name}/{basis}" for name in formers}
    axes |= {name: f"Si/{name}" for name in formers if basis == "Si" and name != "P"}
    axes |= {name: f"{name}/T" for name in (*ALKALIS, "F", "SDA", "H2O")}
    axes = {name: axis for name, axis in axes.items() if centre[name] > 0}
    axes |= {"temperature_C": "temperature", "time_h": "time"}
    alike = pd.DataFrame(points(gels[gels["osda"] == centre["osda"]]), columns=COORDINATES)
    spread = (alike - alike.median()).abs().clip(upper=0.5).mean()[list(axes)]
    varied = spread[spread > 0.01].nlargest(2).index
    return [axis for name, axis in axes.items() if name in varied]


def batch_html(batch: Batch, axes: Sequence[str] = ()) -> str:
    runs = pd.concat([batch.notebook.runs, batch.notebook.pending]).sort_index()
    return (
        page_environment("zeodiff.reports.next_batch")
        .get_template("batch.html")
        .render(
            batch=batch,
            picture=picture_url(batch_map(batch, axes)),
            map_note=MAP_NOTE.replace("the marked gel", "recipe 1"),
            runs=[run for _, run in runs.tail(_LISTED_RUNS).iterrows()],
            earlier_runs=max(len(runs) - _LISTED_RUNS, 0),
            says=wording,
            percent_text=percent_text,
            product_text=product_text,
            formula_text=formula_text,
        )
    )
