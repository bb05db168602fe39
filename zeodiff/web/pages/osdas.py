"""Choosing an OSDA, and looking at it in its cage."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from zeodiff.web.forms.base import MAX_TEXT_LENGTH
from zeodiff.web.forms.short import OsdaForm
from zeodiff.web.jobs import Job
from zeodiff.web.pages.shared import computed, form_of, go_to, is_sent, page, workspace

blueprint = Blueprint("osdas", __name__, url_prefix="/campaigns/<campaign_id>")

LIBRARIES = {"published": "Published", "shelf": "On my shelf", "new": "New cations"}
_FEW, _MANY = 8, 30


@blueprint.route("/osdas", methods=["GET", "POST"])
def show(campaign_id: str) -> ResponseReturnValue:
    campaign, form = workspace().campaign(campaign_id), form_of(OsdaForm)
    if is_sent(form):
        with form.catching():
            campaign.change_settings(campaign.settings.replace(osda=form.osda.data, insist=False))
            return go_to("batches.conditions", campaign_id=campaign.id)
    library = next((name for name in LIBRARIES if name == request.args.get("from")), "published")
    count = _MANY if "more" in request.args else _FEW
    arguments = {"folder": workspace().folder, "campaign_id": campaign.id}
    job = Job(f"Ranking OSDAs for {campaign.name}", "rank", arguments)
    job.arguments |= {"library": library, "count": count}
    if library != "published" or not campaign.target.framework.code:
        job.lane = "docking"
    shelf = [row.id for row in workspace().shelf.rows()] if library == "shelf" else None
    job = computed(job, (campaign.created, campaign.settings.wishes, shelf))
    context = {
        "libraries": LIBRARIES,
        "library": library,
        "has_more": count == _FEW and library != "new",
    }
    return page("osdas", campaign=campaign, form=form, job=job, **context)


@blueprint.get("/pose")
def pose(campaign_id: str) -> ResponseReturnValue:
    campaign = workspace().campaign(campaign_id)
    osda = request.args.get("osda", campaign.settings.osda)[:MAX_TEXT_LENGTH]
    arguments = {"folder": workspace().folder, "campaign_id": campaign.id, "osda": osda}
    job = computed(
        Job(f"Docking in {campaign.name}", "pose", arguments, "docking"), campaign.created
    )
    return page("pose", campaign=campaign, osda=osda, job=job)
