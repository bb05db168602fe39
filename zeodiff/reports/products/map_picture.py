"""A phase map for a page: drawn once for paper and wide screens, and once for a phone."""

import base64
import io
from dataclasses import dataclass

from matplotlib.figure import Figure

from zeodiff.progress import report
from zeodiff.reports.products.map_figure import MAP_NOTE, fit_to_phone


@dataclass(frozen=True)
class MapPicture:
    """The URLs hold the PNG pictures themselves."""

    wide_url: str
    narrow_url: str
    description: str
    note: str


def map_picture(figure: Figure, centre: str = "the marked gel") -> MapPicture:
    """From a `map_figure`, which is used up. `centre` names the gel that it is drawn round."""
    report("Drawing the map")
    axes, wide_url = figure.axes[0], _url(figure, 170)
    description = (
        f"The product to expect as {axes.get_xlabel()} and {axes.get_ylabel()} change from {centre}"
    )
    fit_to_phone(figure)
    note = MAP_NOTE.replace("the marked gel", centre)
    return MapPicture(wide_url, _url(figure, 220), description, note)


def _url(figure: Figure, dpi: int) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=dpi)
    return "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()
