"""What is expected round a gel after a lab's results, with its runs on it."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from zeodiff.chemistry.gel import ALKALIS
from zeodiff.chemistry.oxides import FRAMEWORK_FORMERS, is_phosphate
from zeodiff.errors import InputError
from zeodiff.planning.next_batch.belief import Belief
from zeodiff.planning.next_batch.contents import Batch
from zeodiff.planning.next_batch.coordinates import COORDINATES, points
from zeodiff.products.phase_map import phase_map
from zeodiff.reports.products.map_figure import map_figure

_MAPPED_RUNS = 1000


def batch_map(batch: Batch, axes: Sequence[str] = ()) -> Figure:
    """Round the first recipe. `axes` are up to two such as "Si/Al" or "Na/T=0.1:0.6"."""
    if len(axes) > 2:
        raise InputError("a phase map has two axes")
    proposed = pd.DataFrame([proposal.gel for proposal in batch.proposals]).infer_objects()
    own = pd.concat([batch.notebook.runs, batch.notebook.pending]).sort_index()
    if own["id"].duplicated().any():  # each table counts its runs from 1
        own = own.assign(id=own["label"].str.removeprefix("run "))
    return results_map(batch.belief, proposed.iloc[0], own, proposed, batch.published, axes)


def results_map(
    belief: Belief,
    centre: pd.Series,
    own: pd.DataFrame,
    proposed: pd.DataFrame,
    published: pd.DataFrame | None,
    axes: Sequence[str | None] = (),
) -> Figure:
    """`centre` is a row of one of the settled tables `own` and `proposed`."""
    own = own.tail(_MAPPED_RUNS)
    beside = pd.concat([table for table in (proposed, own) if len(table)], ignore_index=True)
    x, y = [*(axes if any(axes) else _most_varied(centre, beside)), None, None][:2]
    found = phase_map(belief, centre, None, x, y, beside)
    published = None if published is None else published.assign(outcome="framework")
    return map_figure(found, published, own, proposed, belief.column, centre_label="")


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
