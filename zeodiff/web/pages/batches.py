"""Asking for a batch, and its cards."""

import io
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Blueprint, send_file
from flask.typing import ResponseReturnValue

from zeodiff.planning.weigh_out.bench import DEFAULT_LINER_ML
from zeodiff.web.forms.conditions import ConditionsForm, form_values
from zeodiff.web.jobs import Job
from zeodiff.web.pages.shared import form_of, go_to, is_sent, page, start_job, workspace
from zeodiff.web.pages.status import status_of

blueprint = Blueprint("batches", __name__, url_prefix="/campaigns/<campaign_id>")


@blueprint.route("/conditions", methods=["GET", "POST"])
def conditions(campaign_id: str) -> ResponseReturnValue:
    campaign = workspace().campaign(campaign_id)
    if not campaign.settings.osda:
        return go_to("osdas.show", "Choose an OSDA first, or none.", campaign_id=campaign.id)
    values = form_values(campaign.settings, DEFAULT_LINER_ML)
    # With a token that is not random, two tabs that ask for the same batch get one.
    values |= {"token": f"{campaign.id} {campaign.created}"}
    form = form_of(ConditionsForm, values | {"last_batch": status_of(campaign).batches})
    unrun = [
        entry.id
        for entry in campaign.entries()
        if entry.batch == form.last_batch.data and entry.status == "waiting"
    ]
    if is_sent(form):
        with form.catching():
            arguments = {"folder": workspace().folder, "campaign_id": campaign.id}
            arguments |= {"settings": form.applied_to(campaign.settings)}
            arguments |= {"token": form.fingerprint(), "withdrawn": unrun * form.withdraw.data}
            job = Job(f"Choosing recipes for {campaign.name}", "propose", arguments)
            return start_job(form.fingerprint(), job)
    reagents = {row.cells["name"]: row.cells["formula"] for row in workspace().shelf.rows()}
    return page("conditions", campaign=campaign, form=form, reagents=reagents, unrun=unrun)


@blueprint.get("/batches")
def latest(campaign_id: str) -> ResponseReturnValue:
    campaign = workspace().campaign(campaign_id)
    if number := status_of(campaign).batches:
        return go_to("batches.show", campaign_id=campaign.id, number=number)
    return page("no_batch", campaign=campaign)


@blueprint.get("/batches/<int:number>")
def show(campaign_id: str, number: int) -> ResponseReturnValue:
    campaign = workspace().campaign(campaign_id)
    entries = {entry.id: entry for entry in campaign.entries()}
    return page("batch", campaign=campaign, batch=campaign.batch(number), entries=entries)


@blueprint.get("/batches/<int:number>.<any(html, xlsx, csv):suffix>")
def download(campaign_id: str, number: int, suffix: str) -> ResponseReturnValue:
    campaign = workspace().campaign(campaign_id)
    with TemporaryDirectory() as folder:
        campaign.batch(number).write(path := Path(folder) / f"batch.{suffix}")
        content = io.BytesIO(path.read_bytes())
    name = f"{campaign.id}-batch-{number}.{suffix}"
    return send_file(content, as_attachment=True, download_name=name)
