"""What a gel would give, and a campaign's phase map."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from zeodiff.web.forms.short import AxesForm, GelForm
from zeodiff.web.jobs import Job
from zeodiff.web.pages.shared import computed, page, workspace

blueprint = Blueprint("gels", __name__)


def _version(campaign_id: str | None) -> object:
    if campaign_id is None:
        return None
    campaign = workspace().campaign(campaign_id)
    return campaign.created, max((entry.revision for entry in campaign.entries()), default=0)


@blueprint.get("/gel")
@blueprint.get("/campaigns/<campaign_id>/gel")
def predict(campaign_id: str | None = None) -> ResponseReturnValue:
    campaign = workspace().campaign(campaign_id) if campaign_id else None
    form, job = GelForm(request.args), None
    if "gel" in request.args and form.validate():
        arguments = {"folder": workspace().folder, "campaign_id": campaign_id, **form.typed()}
        job = computed(Job("Predicting the product", "predict", arguments), _version(campaign_id))
        if job.problem:
            form.blame(job.problem)
    return page("gel", campaign=campaign, form=form, job=job)


@blueprint.get("/campaigns/<campaign_id>/map")
def phase_map(campaign_id: str) -> ResponseReturnValue:
    campaign, form, job = workspace().campaign(campaign_id), AxesForm(request.args), None
    runs = [entry for entry in campaign.entries() if entry.status != "never run"]
    form.around.choices = {"": "chosen for me"} | {run.id: run.sample for run in runs[:-101:-1]}
    if runs and form.validate():
        arguments = {"folder": workspace().folder, "campaign_id": campaign.id}
        arguments |= {name: text or None for name, text in form.typed().items()}
        title = f"Drawing the phase map of {campaign.name}"
        job = computed(Job(title, "phase_map", arguments), _version(campaign.id))
        if job.problem:
            form.blame(job.problem)
    return page("phase_map", campaign=campaign, form=form, job=job, has_runs=bool(runs))
