"""The endless graph of a framework's T atoms."""

import numpy as np

from zeodiff.chemistry.geometry.kernel import paths
from zeodiff.chemistry.structure.bare import SILICON, t_o_bonds
from zeodiff.chemistry.structure.cell import ReducedCell
from zeodiff.chemistry.structure.tetrahedra import t_t_links

# A node is one integer: its T atom, plus the T count times its cell's indices in this base.
_BASE = 1024
_PLACES = np.array([_BASE**2, _BASE, 1])


class Net:
    """Nodes 0 to `size` - 1 are the home cell. `sites` has one of each kind, with its share."""

    def __init__(self, reduced: ReducedCell) -> None:
        is_t = reduced.atoms.numbers == SILICON
        self.size = int(is_t.sum())
        self.cell = reduced.atoms.cell.array
        self._positions = reduced.atoms.positions[is_t]
        sites, counts = np.unique(reduced.representative[is_t], return_counts=True)
        self.sites: list[int] = sites.tolist()
        self.shares = counts / self.size

        links = t_t_links(t_o_bonds(reduced.atoms))
        steps = links.second - links.first + self.size * (links.shifts @ _PLACES)
        found: list[set[int]] = [set() for _ in range(self.size)]
        for first, second, step in np.column_stack([links.first, links.second, steps]).tolist():
            found[first].add(step)
            found[second].add(-step)
        # What to add to a node to reach each of its neighbours.
        self.steps = [sorted(steps) for steps in found]
        self.padded_steps = np.array([[*steps, 0, 0, 0, 0][:4] for steps in self.steps], np.int64)

    def neighbours(self, node: int) -> list[int]:
        return [node + step for step in self.steps[node % self.size]]

    def sequence(self, atom: int, shells: int) -> tuple[int, ...]:
        """The coordination sequence: how many nodes lie 1, 2, 3, ... links from a T atom."""
        return tuple(paths.sequence(self.padded_steps, atom, shells).tolist())

    def circuits(self, atom: int, longest: int) -> tuple[tuple[int, int], ...]:
        """The size and number of the shortest circuits at each of a T atom's angles."""
        return tuple(sorted(paths.circuits(self.padded_steps, atom, longest)))

    def cell_of(self, nodes: np.ndarray) -> np.ndarray:
        half = _BASE // 2
        return (nodes[..., None] // self.size + half * _PLACES.sum()) // _PLACES % _BASE - half

    def positions(self, nodes: np.ndarray) -> np.ndarray:
        return self._positions[nodes % self.size] + self.cell_of(nodes) @ self.cell
