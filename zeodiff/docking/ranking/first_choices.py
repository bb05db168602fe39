"""Which few of the ranked molecules to put in an autoclave first.

A score says which molecules a paper on the target would use, so for a framework that nobody has
made it favours those that are used for everything. Such a molecule gives its usual products.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from rdkit import Chem

from zeodiff.docking.ranking.prospect_features import against_best
from zeodiff.docking.ranking.ranker import SELECTIVITY_WEIGHT

FIRST_CHOICES = 4
_STRONG_SHARE = 0.7  # of the best binding per Si in the library
# A cation, an amine or an aromatic base. Alcohols and amides are published too, but as solvents,
# and a ring of three opens in hot water.
_CATION_OR_BASE = Chem.MolFromSmarts("[$([+;!$(*~[-])]),$([NX3;!H3;!$(N[C,S]=O);!$(N~O)]),nX2;!r3]")


@lru_cache(maxsize=4096)
def _is_cation_or_base(key: str) -> bool:
    return bool(Chem.MolFromSmiles(key).HasSubstructMatch(_CATION_OR_BASE))


def first_choices(
    keys: Sequence[str],
    scores: np.ndarray,
    kj_mol_si: np.ndarray,
    papers: np.ndarray,
    is_published: np.ndarray,
) -> np.ndarray:
    """The places of the best few among molecules that fit, best first.

    `papers` are a molecule's on any framework, and `is_published` is for the target. Those that
    are unpublished have to bind strongly, and their other products count against them.
    """
    if not len(keys):
        return np.zeros(0, int)
    directs = is_published | np.array([_is_cation_or_base(key) for key in keys])
    shares = against_best(kj_mol_si, kj_mol_si[directs] if directs.any() else kj_mol_si)
    is_strong = is_published | (shares >= _STRONG_SHARE)
    merits = scores - SELECTIVITY_WEIGHT * np.log1p(papers) * ~is_published
    return np.lexsort((-merits, ~is_strong, ~directs))[:FIRST_CHOICES]
