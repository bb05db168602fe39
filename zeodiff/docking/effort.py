"""How hard a search tries. Both passes have the same energy, and differ only in this."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Effort:
    starts: int  # minimisations of one guest, for a host with few distinct sites
    trials: int  # random placings that are screened for each start
    hopeless_kj_mol: float  # for each heavy atom: if a third of the starts are worse, it gives up
    finalists: int  # the best poses, which go on to basin hopping
    hops: int  # for each finalist, and again for every two rotors
    atom_steps: int  # evaluations with every atom free
    boxes: int  # supercells that are filled
    fillings: int  # independent fillings of each
    candidates: int  # poses that each round of insertion chooses among
    rounds: int  # of insertion, at most
    setbacks: int  # rounds of insertion that may fail before a filling ends


QUICK = Effort(
    starts=12, trials=80, hopeless_kj_mol=30, finalists=2, hops=2, atom_steps=20,
    boxes=2, fillings=1, candidates=100, rounds=5, setbacks=1,
)  # fmt: skip
CAREFUL = Effort(
    starts=200, trials=200, hopeless_kj_mol=60, finalists=8, hops=20, atom_steps=150,
    boxes=4, fillings=4, candidates=600, rounds=16, setbacks=3,
)  # fmt: skip
