"""What every page needs: the workspace, a form with what was typed, and jobs."""

from typing import Any, TypeVar
from urllib.parse import urlencode

from flask import current_app, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import CombinedMultiDict

from zeodiff.campaigns import Workspace
from zeodiff.web.forms.base import Form
from zeodiff.web.jobs import Job, Jobs

AnyForm = TypeVar("AnyForm", bound=Form)
_QUICK_S = 2.5  # a job that ends so soon needs no page of progress


def workspace() -> Workspace:
    return current_app.extensions["workspace"]


def jobs() -> Jobs:
    return current_app.extensions["jobs"]


def form_of(kind: type[AnyForm], values: dict[str, Any] | None = None) -> AnyForm:
    """The form as it was sent, or as it was when its job failed, or else with `values`."""
    if request.method == "POST":
        form = kind(CombinedMultiDict([request.files, request.form]))
        form.validate()
        return form
    job = jobs().find(request.args.get("job", ""))
    if job and job.typed is not None:
        form = kind(job.typed)
        if job.problem:
            form.blame(job.problem)
        return form
    return kind(data=values)


def is_sent(form: Form) -> bool:
    """Whether it was just sent, and is complete."""
    return request.method == "POST" and not form.has_errors


def page(template: str, **context: Any) -> ResponseReturnValue:
    forms = [value for value in context.values() if isinstance(value, Form)]
    is_refused = request.method == "POST" and any(form.has_errors for form in forms)
    return render_template(f"app/{template}.html", **context), 422 if is_refused else 200


def go_to(endpoint: str, message: str = "", **values: Any) -> ResponseReturnValue:
    if message:
        flash(message[:600])  # it travels in a cookie
    return redirect(url_for(endpoint, **values), 303)


def start_job(key: str, job: Job) -> ResponseReturnValue:
    """For a form that changes something. Its task returns a `Destination`."""
    job.url, job.typed = request.path, request.form
    job = jobs().start(key, job)
    job.ended.wait(_QUICK_S)
    return go_to("progress.show", job_id=job.id)


def computed(job: Job, version: object = None) -> Job:
    """For a page that only shows something. `version` changes when the answer would."""
    key = repr((job.task, job.arguments, version))
    earlier = jobs().with_key(key)
    if earlier and earlier.id == request.args.get("job"):  # stopped or refused: do not restart it
        return earlier
    query: dict[str, Any] = {name: value for name, value in request.args.items() if name != "job"}
    job.url = request.path + "?" * bool(query) + urlencode(query)
    started = jobs().start(key, job)
    if started is job:
        job.ended.wait(_QUICK_S)
    return started
