"""Rankings of OSDAs as one HTML page that needs no network and prints well."""

import io
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup
from tqdm import tqdm

from zeodiff.docking.ranking.answer import OsdaRanking
from zeodiff.docking.result import Docking
from zeodiff.errors import InputError
from zeodiff.reports.osdas import wording
from zeodiff.reports.osdas.pose_picture import pose_views
from zeodiff.reports.plans.page import page_environment

MAX_ROWS = 2000
MAX_POSES = 200  # shared among the targets; each takes a careful docking and about 50 kB


@dataclass(frozen=True)
class Pose:
    views: tuple[Markup, ...]
    binding: str
    cif_url: str


def pose_of(docked: Docking) -> Pose:
    cif = io.BytesIO()
    docked.pose.write(cif, format="cif")
    energies = docked.binding_kj_mol_osda, docked.binding_kj_mol_si, docked.loading, docked.t_atoms
    return Pose(
        tuple(map(Markup, pose_views(docked.pose))),
        wording.binding(*energies) if docked.fits else docked.reason,
        "data:chemical/x-cif;base64," + b64encode(cif.getvalue()).decode(),
    )


def osdas_html(rankings: Sequence[OsdaRanking]) -> str:
    if (rows := sum(len(r.osdas) + len(r.misfits) for r in rankings)) > MAX_ROWS:
        raise InputError(f"a page holds {MAX_ROWS:,} molecules, not {rows:,}; write a table")
    each = max(MAX_POSES // len(rankings), 1)
    posed = [(ranking, found) for ranking in rankings for found in ranking.osdas[:each]]
    poses = {
        (ranking, found.smiles): pose_of(ranking.dock(found))
        for ranking, found in tqdm(posed, "Posing", unit="pose", leave=False, disable=None)
    }
    template = page_environment().get_template("osdas.html")
    return template.render(rankings=rankings, poses=poses)
