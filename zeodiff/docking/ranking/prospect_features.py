"""How promising each molecule is for a framework, judged as if nobody had made that framework."""

import numpy as np

from zeodiff.chemistry.osda_descriptors import OSDA_COLUMNS
from zeodiff.docking.ranking.known import Candidates, Known
from zeodiff.docking.ranking.views import Fit, Host, by_nearness, framework_distances
from zeodiff.docking.ranking.weights import Features

_DESCRIPTORS = (
    *("heavy_atoms", "charge", "carbons_per_n_or_p", "rings", "rotatable_bonds"),
    *("diameter_bonds", "nh_groups", "aromatic_atoms"),
)
_BEST_FEW = 3  # a mean of the best few energies is steadier than the best
_WEAKEST_KJ_MOL = -0.5  # stands in for the best energy where nothing binds
_HIGHEST_RATIO = 1.2


def prospect_features(
    known: Known, papers: np.ndarray, host: Host, candidates: Candidates, fit: Fit
) -> Features:
    """`papers` is [known framework, known molecule], and must hold none on the host.

    `fit` has a value for each candidate.
    """
    features = _from_literature(known, papers, host, candidates)
    for name in _DESCRIPTORS:
        features[name] = candidates.graph[:, OSDA_COLUMNS["osda_graph"].index(name)]
    return features | (_from_docking(known, host, candidates, fit) if host.is_docked else {})


def _from_literature(
    known: Known, papers: np.ndarray, host: Host, candidates: Candidates
) -> Features:
    """The small constants keep the logarithms finite for a molecule with no record."""
    own, analogues, made = candidates.of_itself, candidates.analogues, papers > 0
    # To have made a framework says less the more molecules have.
    credit = made / np.sqrt(np.maximum(made.sum(axis=1, keepdims=True), 1))
    total, has_papers = credit.sum(axis=0), made.any(axis=1)
    their_total = analogues @ total + 1e-9
    features = {
        "frameworks_made": np.log1p(own(made.sum(axis=0))),
        "papers_anywhere": np.log1p(own(papers.sum(axis=0))),
        "credit": np.log(0.1 + own(total)),
    }
    for view, (distances,) in framework_distances(host.views, known.frameworks).items():
        nearness = by_nearness(np.where(has_papers, distances, np.inf)) * has_papers.sum()
        near = nearness @ credit
        features |= {
            f"made_neighbours_by_{view}": np.log(0.05 + own(near)),
            f"favours_neighbours_by_{view}": np.log((own(near) + 0.2) / (own(total) + 0.2)),
            f"analogues_do_by_{view}": np.log(0.01 + analogues @ near / their_total),
        }
    return features


def against_best(energies: np.ndarray, others: np.ndarray) -> np.ndarray:
    """1 for an energy as good as the best few along the last axis of `others`, 0 for a misfit."""
    best = np.sort(others, axis=-1)[..., :_BEST_FEW].mean(axis=-1)
    return np.minimum(energies / np.minimum(best, _WEAKEST_KJ_MOL), _HIGHEST_RATIO)


def _from_docking(known: Known, host: Host, candidates: Candidates, fit: Fit) -> Features:
    is_rival = np.array(known.panel) != host.code
    rivals_si, rivals_osda = (
        candidates.views[v][:, is_rival] for v in ("rivals_si", "rivals_osda")
    )
    heavy_atoms = np.expm1(
        candidates.views["graph"][:, OSDA_COLUMNS["osda_graph"].index("heavy_atoms")]
    )
    preference = against_best(fit.per_osda, rivals_osda)
    among_guests = against_best(fit.per_si, host.views["probes"][0])
    return {
        "fits": (fit.per_osda < 0).astype(float),
        "binding_per_si": fit.per_si,
        "binding_per_heavy_atom": fit.per_osda / heavy_atoms,
        "preference_per_si": against_best(fit.per_si, rivals_si),
        "preference_per_osda": preference,
        "among_guests": among_guests,
        # The cubes let the last few per cent count for more than the first.
        "preference_per_osda_cubed": preference**3,
        "among_guests_cubed": among_guests**3,
        "better_hosts_per_si": np.log1p((rivals_si < fit.per_si[:, None]).sum(axis=1)),
        "better_hosts_per_osda": np.log1p((rivals_osda < fit.per_osda[:, None]).sum(axis=1)),
    }
