"""Plans as one HTML page that needs no network and prints well."""

import re
from collections.abc import Sequence
from datetime import date
from urllib.parse import quote

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from zeodiff import __version__
from zeodiff.chemistry.gel import ELEMENTS
from zeodiff.chemistry.names import resolve_osda
from zeodiff.chemistry.osda_drawing import osda_svg
from zeodiff.chemistry.oxides import number_text
from zeodiff.planning.contents import Plan
from zeodiff.planning.procedure.product_check import POWDER_NOTE, check_text
from zeodiff.reports.plans import wording
from zeodiff.reports.plans.plots import window_panels
from zeodiff.reports.plans.powder_plot import POWDER_TICKS, powder_traces

_SYMBOL = "|".join([*ELEMENTS, "H", "C", "N", "O", "F", "S", "Cl", "Br", "Me", "Et", "Pr", "Bu"])
# No formula has a subscript of 1, and every SMILES with digits has a 1.
_COUNT = r"(?:[2-9]|[1-9]\d)?"
_FORMULA = re.compile(
    rf"(?<![\w\]()=#])(?:(?:{_SYMBOL}|[()]){_COUNT}){{2,}}(?![\w\[=])|\((?:OH|Br|Cl|I|F)\)\d|H2O"
)


def subscripts(text: str) -> Markup:
    def lowered(formula: re.Match[str]) -> str:
        return re.sub(r"\d+", r"<sub>\g<0></sub>", formula[0])

    return Markup(_FORMULA.sub(lowered, str(escape(text))))


def _drawing(osda: str) -> Markup:
    return Markup(osda_svg(resolve_osda(osda)))


def page_environment(*packages: str) -> Environment:
    """For templates in these packages, which may use the plans' styles, macros and filters."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(name) for name in (*packages, "zeodiff.reports.plans")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "subscripts": subscripts,
        "drawing": _drawing,
        "number": number_text,
        "doi_url": lambda doi: f"https://doi.org/{quote(doi)}",
    }
    environment.globals |= {"words": wording, "window_panels": window_panels}
    environment.globals |= {"powder_traces": powder_traces, "POWDER_TICKS": POWDER_TICKS}
    environment.globals |= {"check_text": check_text, "POWDER_NOTE": POWDER_NOTE}
    environment.globals |= {"version": __version__, "today": date.today().isoformat()}
    return environment


def plans_html(plans: Sequence[Plan]) -> str:
    return page_environment().get_template("page.html").render(plans=plans)
