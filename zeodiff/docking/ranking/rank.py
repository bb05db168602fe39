"""Which OSDA to try for a target."""

from pathlib import Path

from zeodiff.chemistry.target import TargetLike
from zeodiff.docking.ranking.answer import OsdaRanking
from zeodiff.docking.ranking.chooser import OsdaChooser
from zeodiff.docking.ranking.library import LibraryLike
from zeodiff.docking.ranking.ranker import OsdaRanker


def rank_osdas(
    target: TargetLike,
    n: int = 10,
    *,
    library: "LibraryLike | None" = None,
    new_cations: int = 0,
    model: OsdaRanker | str | Path | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
) -> OsdaRanking:
    """Rank OSDAs by their fit, their preference for this framework, and the published pairs.

    Parameters
    ----------
    target
        A framework code, a material's name (whose composition counts), a structure file or an
        `ase.Atoms`.
    n
        How many to list. A molecule that does not fit is never recommended.
    library
        The molecules to rank: names or SMILES, or a table with a column `osda`, `smiles` or
        `name`, and perhaps `price`. The default is the published OSDAs.
    new_cations
        How many unpublished cations to add, each one alkylation from an amine that is sold or,
        with a `library`, from one of its own.
    model
        A file from `python -m zeodiff.fit_osda_ranker`, in place of the shipped one.
    seed
        For the careful docking that gives poses. The ranking itself has no randomness.
    workers
        Processes to dock with. The default is one for each core.
    progress
        Whether to show the docking's progress.

    Returns
    -------
    OsdaRanking
        Its `table()` is a data frame, with binding energies in kJ/mol.

    Examples
    --------
    >>> rank_osdas("SSZ-13").osdas[0].name
    'N,N,N-trimethyl-1-adamantammonium'
    >>> rank_osdas("SOD", library=["TBA", "TMA"]).table()[["osda", "fits"]]
      osda   fits
    0  TMA   True
    1  TBA  False
    """
    return OsdaChooser(library, model, seed, workers, progress).rank(target, n, new_cations)
