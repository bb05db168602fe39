"""Strong rings, those that are no sum of smaller ones, and the channels that they leave open.

They are the faces of cages and the windows between them. Cycles are sets of links, added modulo
two, in a block of 2 × 2 × 2 cells with periodic edges. One cell would not do: there a channel's
window is the sum of the walls around it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.linalg import lsmr

from zeodiff.chemistry.geometry.net import Net

LARGEST_RING = 36
LARGEST_CLOSED_RING = 6  # The IZA counts anything larger as the mouth of a channel.
CELLS = 8

Links = frozenset[int]


@dataclass(frozen=True)
class Rings:
    """`per_t_atom` counts the strong rings of each size; `dimensionality` is the channels'."""

    per_t_atom: dict[int, float]
    dimensionality: int


def find_rings(net: Net) -> Rings:
    block = _Block(net)
    per_t_atom: dict[int, float] = {}
    walls: list[list[int]] = []
    for size in range(3, LARGEST_RING + 1):
        if block.is_spanned():
            break
        # Symmetry finds out cheaply whether a size occurs at all.
        if not any(next(block.rings_through(site, size), None) for site in net.sites):
            continue
        found = [ring for atom in range(net.size) for ring in block.rings_through(atom, size)]
        per_t_atom[size] = sum(count for _, count in found) / size / net.size
        rings = list({_canonical(ring, net.size): ring for ring, _ in found}.values())
        block.span(rings)
        if size <= LARGEST_CLOSED_RING:
            walls += rings
    return Rings(per_t_atom, _channel_dimensionality(net, block, walls))


class _Block:
    """Each link of the block, reduced by the rings found so far: a sum of them reduces to nothing.

    A link's number is `CELLS * (its number in the cell) + (the cell that it starts in)`, where a
    cell is three bits, so that moving by a cell is an exclusive or.
    """

    def __init__(self, net: Net) -> None:
        self.net = net
        self.links: dict[tuple[int, int], int] = {}  # By T atom and step, forwards only.
        for atom, step in ((a, s) for a in range(net.size) for s in net.steps[a] if s > 0):
            self.links[atom, step] = len(self.links)
        # For each T atom and step: the link's number seen from cell 0, and the change of cell.
        self._moves: list[dict[int, tuple[int, int]]] = [{} for _ in range(net.size)]
        ends = np.array([atom + step for atom, step in self.links])
        hops = (net.cell_of(ends) % 2 @ [4, 2, 1]).tolist()
        for ((atom, step), link), hop in zip(self.links.items(), hops, strict=True):
            self._moves[atom][step] = CELLS * link, hop
            self._moves[(atom + step) % net.size][-step] = CELLS * link ^ hop, hop
        self._reduced = [Links([link]) for link in range(CELLS * len(self.links))]
        self._rank = 0

    def is_spanned(self) -> bool:
        """Whether only the three loops around the block are left. (Two woven nets never say so.)"""
        return self._rank >= CELLS * (len(self.links) - self.net.size) + 1 - 3

    def rings_through(self, root: int, size: int) -> Iterator[tuple[list[int], int]]:
        """Strong rings as one example and a count, given that all smaller ones are spanned.

        Such a ring is two shortest paths from the root to its far side that reduce differently.
        """
        # For each node: its cell, its path reduced, the number of shortest paths, and one of them.
        shell = {root: (0, Links(), 1, [root])}
        inner: dict = {}
        for depth in range(1, size // 2 + 1):
            arrivals: dict[int, list] = {}
            for node, (cell, reduced, count, path) in shell.items():
                for step, (link, hop) in self._moves[node % self.net.size].items():
                    if (end := node + step) not in shell and end not in inner:
                        arrival = (cell ^ hop, reduced ^ self._reduced[link ^ cell], count)
                        arrivals.setdefault(end, []).append((*arrival, [*path, end]))
            if 2 * depth == size:
                for ways in arrivals.values():
                    for one, other in combinations(ways, 2):
                        if one[1] != other[1]:
                            yield one[3] + other[3][-2:0:-1], one[2] * other[2]
                return
            inner, shell = shell, {}
            for end, ways in arrivals.items():
                cell, reduced, _, path = ways[0]
                shell[end] = cell, reduced, sum(way[2] for way in ways), path
        for node, (cell, reduced, count, path) in shell.items():
            for step, (link, _) in self._moves[node % self.net.size].items():
                other = shell.get(node + step)
                if step > 0 and other and reduced ^ self._reduced[link ^ cell] != other[1]:
                    yield path + other[3][:0:-1], count * other[2]

    def span(self, rings: list[list[int]]) -> None:
        """Gaussian elimination of the rings and their images in every cell."""
        users: dict[int, set[int]] = {}
        for link, reduced in enumerate(self._reduced):
            for part in reduced:
                users.setdefault(part, set()).add(link)
        for links, cell in product(map(self._links_of, rings), range(CELLS)):
            rest = Links()
            for link in links:
                rest ^= self._reduced[link ^ cell]
            if rest:
                self._rank += 1
                # The least used pivot keeps the sets small.
                changed = users[min(rest, key=lambda part: len(users[part]))].copy()
                for link in changed:
                    self._reduced[link] ^= rest
                for part in rest:
                    users[part] ^= changed

    def _links_of(self, ring: list[int]) -> list[int]:
        links, cell = [], 0
        for node, following in zip(ring, ring[1:] + ring[:1], strict=True):
            link, hop = self._moves[node % self.net.size][following - node]
            links.append(link ^ cell)
            cell ^= hop
        return links


def _canonical(ring: list[int], t_count: int) -> frozenset[int]:
    origin = min(ring) // t_count * t_count
    return frozenset(node - origin for node in ring)


def _channel_dimensionality(net: Net, block: _Block, walls: list[list[int]]) -> int:
    """Three, less the number of independent endless sheets that the small rings make.

    A sheet is a sum of rings that has no boundary in the periodic cell and yet has a net vector
    area, which a cage has not. So regress the rings' areas on their links: sheets are what is left.
    """
    if not walls:
        return 3
    entries, areas = [], []
    for row, ring in enumerate(walls):
        corners = net.positions(np.array(ring))
        areas.append(np.cross(corners, np.roll(corners, -1, axis=0)).sum(axis=0) / 2)
        for node, following in zip(ring, ring[1:] + ring[:1], strict=True):
            link = block.links[min(node, following) % net.size, abs(following - node)]
            entries.append((1.0 if following > node else -1.0, row, link))
    signs, rows, columns = zip(*entries, strict=True)
    boundaries = coo_array((signs, (rows, columns)), shape=(len(walls), len(block.links))).tocsr()
    sheets = [
        area - boundaries @ lsmr(boundaries, area, atol=1e-12, btol=1e-12, maxiter=20_000)[0]
        for area in np.transpose(areas)
    ]
    return 3 - int(np.linalg.matrix_rank(sheets, tol=1e-2))
