"""How far a campaign has come, and what to do next."""

from dataclasses import dataclass

from flask import url_for

from zeodiff.campaigns import Campaign


@dataclass(frozen=True)
class Status:
    batches: int
    done: int
    waiting: int
    next_step: str
    next_url: str

    @property
    def results_text(self) -> str:
        counts = {"done": self.done, "waiting": self.waiting}
        return ", ".join(f"{count:,} {state}" for state, count in counts.items() if count)


def status_of(campaign: Campaign) -> Status:
    entries = campaign.entries()
    statuses = [entry.status for entry in entries]
    batches = max((entry.batch or 0 for entry in entries), default=0)
    waiting = statuses.count("waiting")
    if waiting:
        step, endpoint = "Record results", "results.show"
    elif not campaign.settings.osda:
        step, endpoint = "Choose an OSDA", "osdas.show"
    else:
        step, endpoint = "Get the next batch" if statuses else "Get recipes", "batches.conditions"
    url = url_for(endpoint, campaign_id=campaign.id)
    return Status(batches, statuses.count("done"), waiting, step, url)
