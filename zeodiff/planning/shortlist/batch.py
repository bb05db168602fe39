"""Plan many candidates in parallel, and keep each finished one for a run that is resumed."""

import json
import uuid
from typing import Any

import joblib

from zeodiff.models.recipe_model import RecipeModel
from zeodiff.parallel.cluster import installation
from zeodiff.parallel.journal import Journal
from zeodiff.parallel.runner import in_input_order, run_jobs
from zeodiff.planning.shortlist.candidates import Candidate
from zeodiff.planning.shortlist.job import CandidatePlanner
from zeodiff.planning.shortlist.result import Planned, Shortlist
from zeodiff.storage.plain_data import as_plain, from_plain


def plan_candidates(
    task: CandidatePlanner, candidates: list[Candidate], journal: Journal | None, **options: Any
) -> Shortlist:
    """A candidate that fails costs only itself. `options` are the runner's."""
    if journal:
        options |= {"journal": journal, "key": _checksum, "finish": as_plain}
    planned = []
    for done in in_input_order(run_jobs(task, candidates, unit="candidates", **options)):
        if done.error is not None:
            planned.append(Planned(done.job, problem=done.error))
        else:
            planned.append(from_plain(done.result) if journal else done.result)
    return Shortlist(planned)


def settings_of(task: CandidatePlanner) -> dict[str, str]:
    """All that a plan depends on besides its candidate."""
    planner, published = task.planner, task.planner.literature
    asked = [task.osda, task.library, planner.wishes, planner.n, planner.seed, planner.insist]
    return {
        "zeodiff": installation(),  # which covers the shipped models
        "asked": _checksum([*asked, vars(planner.bench)]),
        "model": _model_checksum(planner.model),
        "literature": _checksum([published.name, published.routes.to_csv()] if published else None),
    }


def _model_checksum(model: object) -> str:
    if not isinstance(model, RecipeModel):
        return uuid.uuid4().hex  # its code may have changed, so nothing of it is reused
    weights = {name: value.cpu().numpy() for name, value in model.generator.state_dict().items()}
    texts = json.dumps([model.config, model.provenance], default=str)
    return str(joblib.hash([weights, model.codec.arrays, texts]))


def _checksum(value: object) -> str:
    return str(joblib.hash(json.dumps(as_plain(value))))
