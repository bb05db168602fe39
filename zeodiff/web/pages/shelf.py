"""The reagents that recipes are weighed from."""

import re

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from zeodiff.errors import InputError
from zeodiff.web.forms.short import ReagentForm
from zeodiff.web.pages.shared import form_of, go_to, is_sent, page, workspace

blueprint = Blueprint("shelf", __name__, url_prefix="/shelf")
_CHANGED = "That reagent was changed or removed in the meantime. This is the shelf as it stands."


@blueprint.get("")
def show() -> ResponseReturnValue:
    sought, rows = request.args.get("find", "").strip(), workspace().shelf.rows()
    found = [row for row in rows if sought.casefold() in " ".join(row.cells.values()).casefold()]
    return page("shelf", rows=found, count=len(rows), sought=sought, is_sound=_is_sound())


def _is_sound() -> bool:
    """Only an edit by hand can break it, and to look for the fault row by row is slow."""
    try:
        return workspace().shelf.path is None or bool(workspace().shelf.reagents())
    except InputError:
        return False


@blueprint.route("/new", methods=["GET", "POST"])
def add() -> ResponseReturnValue:
    form, shelf = form_of(ReagentForm), workspace().shelf
    if is_sent(form):
        with form.catching():
            shelf.add(**form.cells())
            return go_to("shelf.show", f"Added {form.name.data}, as the first choice of its kind.")
    return page("reagent", form=form, row=None)


@blueprint.route("/<row_id>", methods=["GET", "POST"])
def change(row_id: str) -> ResponseReturnValue:
    shelf = workspace().shelf
    row = next((row for row in shelf.rows() if row.id == row_id), None)
    if row is None and request.method == "GET":
        return go_to("shelf.show", _CHANGED)
    cells = row.cells if row else {}
    kinds = re.findall(r"\w+", cells.get("first_for", "").lower())
    form = form_of(ReagentForm, {**cells, "first_for": kinds})
    if is_sent(form):
        with form.catching():
            shelf.change(row_id, **form.cells())
            return go_to("shelf.show", f"Saved {form.name.data}.")
    return page("reagent", form=form, row=row)


@blueprint.post("/<row_id>/first")
def prefer(row_id: str) -> ResponseReturnValue:
    workspace().shelf.move(row_id, 0)
    return go_to("shelf.show", "Moved to the top.")


@blueprint.post("/<row_id>/remove")
def remove(row_id: str) -> ResponseReturnValue:
    workspace().shelf.remove(row_id)
    return go_to("shelf.show", "Removed from the shelf.")
