"""The lower convex hull of energy over the two-dimensional map."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

# The rim runs through training frameworks, and relaxing one again moves it by up to a tenth of
# this. The map's unit is the training frameworks' standard deviation.
RIM_MARGIN = 0.05


@dataclass(frozen=True, eq=False)
class Hull:
    facets: np.ndarray
    """[triangle, corner, (map 1, map 2, energy)]."""

    def distance(self, point: np.ndarray, energy: float) -> tuple[float, bool]:
        """Energy above the hull, and whether the hull, or the margin of its rim, covers this point.

        Facets at the rim are nearly upright, so extending them would put any point outside
        thousands of kJ/mol below the hull. Such a point is compared with the nearest bit of rim.
        """
        shares = self._to_shares @ np.append(point, 1.0)
        best = shares.min(axis=1).argmax()
        if shares[best].min() >= -1e-9:
            return energy - float(shares[best] @ self.facets[best, :, 2]), True
        start, along = self._rim[:, 0], self._rim[:, 1] - self._rim[:, 0]
        share = ((point - start[:, :2]) * along[:, :2]).sum(1) / (along[:, :2] ** 2).sum(1)
        feet = start + share.clip(0, 1)[:, None] * along
        gaps = np.linalg.norm(feet[:, :2] - point, axis=1)
        return energy - float(feet[gaps.argmin(), 2]), bool(gaps.min() < RIM_MARGIN)

    @cached_property
    def _to_shares(self) -> np.ndarray:
        """For each triangle, the matrix from (map 1, map 2, 1) to barycentric coordinates."""
        corners = np.concatenate([self.facets[..., :2], np.ones_like(self.facets[..., :1])], -1)
        return np.linalg.inv(corners.swapaxes(1, 2))

    @cached_property
    def _rim(self) -> np.ndarray:
        edges = Counter(
            edge for facet in self.facets for edge in combinations(sorted(map(tuple, facet)), 2)
        )
        return np.array([edge for edge, triangles in edges.items() if triangles == 1])
