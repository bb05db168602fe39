"""A prediction as one HTML page that needs no network and prints well."""

import base64
import io
from collections.abc import Sequence

from matplotlib.figure import Figure

from zeodiff.products.failure import FAILURE_KINDS
from zeodiff.products.prediction import Prediction
from zeodiff.reports.plans.page import page_environment
from zeodiff.reports.products import plot_phase_map, wording
from zeodiff.reports.products.map_figure import MAP_NOTE

_LISTED_GELS, _MAPPED_GELS = 500, 4


def picture_url(figure: Figure) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=170)
    return "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()


def prediction_html(
    prediction: Prediction, rows: Sequence[int] = (), x: str | None = None, y: str | None = None
) -> str:
    """`rows` are shown in full. The default is every gel of a short table, or else the first."""
    every = prediction.gels.index.tolist()
    rows = list(dict.fromkeys(rows)) or every[: len(every) if len(every) <= _MAPPED_GELS else 1]

    return (
        page_environment("zeodiff.reports.products")
        .get_template("prediction.html")
        .render(
            prediction=prediction,
            maps={row: picture_url(plot_phase_map(prediction, row, x, y)) for row in rows},
            overview=wording.overview(prediction, _LISTED_GELS),
            more=wording.more_text(prediction, _LISTED_GELS),
            says=wording,
            failures=FAILURE_KINDS,
            map_note=MAP_NOTE,
        )
    )
