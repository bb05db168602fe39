"""A job's progress, and the way on when it ends."""

from typing import Any

from flask import Blueprint, abort, flash, redirect
from flask.typing import ResponseReturnValue

from zeodiff.web.pages.shared import go_to, jobs, page

blueprint = Blueprint("progress", __name__, url_prefix="/jobs/<job_id>")


@blueprint.get("")
def show(job_id: str) -> ResponseReturnValue:
    if (job := jobs().find(job_id)) is None:
        return go_to("home.show", "That job is over. Whatever it finished is in its campaign.")
    if not job.ended.is_set():
        return page("job", job=job)
    if job.state != "done":
        if job.state == "cancelled" and job.typed is not None:
            flash("Cancelled.")
        return redirect(f"{job.url}{'&' if '?' in job.url else '?'}job={job.id}", 303)
    if job.typed is None:
        return redirect(job.url, 303)
    read = {"read": job.id} if job.result.detail else {}
    return go_to(job.result.endpoint, job.result.message, **job.result.values, **read)


@blueprint.get("/status")
def status(job_id: str) -> dict[str, Any]:
    job = jobs().find(job_id) or abort(404)
    progress = {"step": job.step, "parts_done": job.parts_done, "parts": job.parts}
    return progress | {"has_ended": job.ended.is_set(), "elapsed_s": job.elapsed_s}


@blueprint.post("/cancel")
def cancel(job_id: str) -> ResponseReturnValue:
    if job := jobs().find(job_id):
        jobs().cancel(job)
    return go_to("progress.show", job_id=job_id)
