"""Strong rings, those that are no sum of smaller ones, and the channels that they leave open.

They are the faces of cages and the windows between them. Cycles are sets of links, added modulo
two, in a block of 2 × 2 × 2 cells with periodic edges. One cell would not do: there a channel's
window is the sum of the walls around it.
"""

from dataclasses import dataclass

import numpy as np

from zeodiff.chemistry.geometry.kernel.ring_search import CELLS, MOVES, Moves, search_space
from zeodiff.chemistry.geometry.kernel.ring_sums import strong_rings
from zeodiff.chemistry.geometry.net import Net

LARGEST_RING = 36
LARGEST_CLOSED_RING = 6  # The IZA counts anything larger as the mouth of a channel.


@dataclass(frozen=True)
class Rings:
    """`per_t_atom` counts the strong rings of each size.

    `channel_rings` has the narrowest ring on the widest way through the net in one, two and three
    dimensions, or 0 where there is no channel.
    """

    per_t_atom: dict[int, float]
    channel_rings: list[int]

    @property
    def dimensionality(self) -> int:
        return sum(size > 0 for size in self.channel_rings)


def find_rings(net: Net) -> Rings:
    moves = _moves(net)
    labels = np.random.default_rng(0).integers(2**63, size=CELLS * (moves.steps > 0).sum())
    sites = np.array(net.sites, np.int64)
    counts, sheets = strong_rings(moves, sites, LARGEST_RING, labels, search_space())
    per_t_atom = {size: n / size / net.size for size, n in enumerate(counts.tolist()) if n}
    # Close the rings from the smallest up: each endless sheet that they make bars one direction.
    sheets[LARGEST_RING] += 3 - sheets.sum()
    barring = np.repeat(np.arange(len(sheets)), sheets)[::-1].tolist()
    return Rings(per_t_atom, [size if size > LARGEST_CLOSED_RING else 0 for size in barring])


def _moves(net: Net) -> Moves:
    steps = net.padded_steps
    reached = (np.arange(net.size)[:, None] + steps).ravel()
    ends, shifts = reached % net.size, net.cell_of(reached).astype(np.int64)
    backs = MOVES * ends + (steps[ends] == -steps.reshape(-1, 1)).argmax(axis=1)
    hops, is_forwards = shifts % 2 @ [4, 2, 1], steps.ravel() > 0
    forwards = CELLS * (np.cumsum(is_forwards) - 1)
    links = np.where(is_forwards, forwards, forwards[backs] ^ hops)
    return Moves(steps.ravel(), ends, backs, links, hops, shifts)
