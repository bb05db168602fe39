"""A factorised Hessian: the preconditioner, the test for a minimum, and the way off a saddle."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import strsv
from scipy.linalg.lapack import spotrf, spotrs, ssyevr

from zeodiff.screening.slc.hessian import hessian_blocks
from zeodiff.screening.slc.silica import RelaxationError
from zeodiff.screening.slc.surface import Surface

# Curvature above minus this counts as stable. It is 9i cm⁻¹ on an oxygen, and several times the
# error that short sums and single precision leave in the softest modes.
FLAT_EV_A2 = 0.005
# Modes count as degenerate if their curvatures are at least this share of the lowest.
_DEGENERATE = 0.9
_MODES = 4
_LANCZOS_STEPS = 16
_LANCZOS_FROM_SIZE = 250


class _Factor(NamedTuple):
    """The Cholesky factor of H + shift, for the first of a rising series of shifts that has one."""

    lower: np.ndarray
    first_shift_ev_a2: float
    shift_ev_a2: float


class Curvature:
    """The Hessian at a surface's origin. A sector's block is factorised when it is first needed."""

    def __init__(self, surface: Surface) -> None:
        self._surface, self._sectors = surface, surface.potential.sectors
        self._blocks = hessian_blocks(surface.potential)
        self._finished: set[int] = set()
        self._factors: dict[int, _Factor] = {}

    def block(self, sector: int) -> np.ndarray:
        """Its upper triangle. A coordinate that cannot move has a curvature of one."""
        block, sectors = self._blocks[sector], self._sectors
        if sector not in self._finished:
            self._finished.add(sector)
            scales = sectors.scales[sector].astype(np.float32)
            scales[-6:] *= self._surface.mode == "pressure"
            block *= scales
            block *= scales[:, None]
            for strain in np.flatnonzero(scales[-6:]):
                response = self._surface.response(sectors.strain_axes[:, strain])
                block[:, strain - 6] = sectors.fold(sector, response)
            block.ravel()[:: len(block) + 1] += scales == 0
        return block

    def preconditioner(
        self, surface: Surface, shift_ev_a2: float
    ) -> Callable[[np.ndarray], np.ndarray]:
        """Solves with H + shift, for a surface at the same place with the same or less symmetry."""
        sectors, touched = self._sectors, [0]
        if surface is not self._surface:
            probe = surface.allowed(np.sin(np.arange(len(surface.origin.x)) ** 2))
            touched = [n for n in range(sectors.count) if abs(sectors.fold(n, probe)).max() > 1e-6]
        factors = {sector: self._factor(sector, shift_ev_a2).lower for sector in touched}

        def solve(vector: np.ndarray) -> np.ndarray:
            solution = np.zeros(len(vector))
            for sector, lower in factors.items():
                half = strsv(lower, sectors.fold(sector, vector), lower=1)
                solution += sectors.unfold(sector, strsv(lower, half, lower=1, trans=1))
            return surface.allowed(solution)

        return solve

    def unstable_direction(self) -> np.ndarray | None:
        """A direction of negative curvature, up to its sign, or None at a minimum.

        It is chosen from the structure alone, never from its axes or its order of atoms, so that
        every setting of one saddle point is pushed the same way.
        """
        found = [
            (curvature, self._sectors.unfold(sector, mode))
            for sector in range(self._sectors.count)
            if self._factor(sector, FLAT_EV_A2).shift_ev_a2 > FLAT_EV_A2
            for curvature, mode in zip(*self._softest_modes(sector), strict=True)
            if curvature < -FLAT_EV_A2 / 2
        ]
        if not found:
            return None
        # Symmetry makes modes degenerate. Take the mixture that moves an oxygen most along a bond.
        least = min(curvature for curvature, _ in found)
        lowest = np.array([mode for curvature, mode in found if curvature < _DEGENERATE * least])
        silica = self._surface.potential.silica
        moves = lowest[:, :-6].reshape(len(lowest), -1, 3)[:, silica.bonded]
        mixtures = (moves * silica.bond_vectors()).sum(axis=-1).reshape(len(lowest), -1)
        if len(lowest) == 1 or not mixtures.any():
            return lowest[0]
        return mixtures[:, (mixtures**2).sum(axis=0).argmax()] @ lowest

    def _factor(self, sector: int, first_shift_ev_a2: float) -> _Factor:
        known = self._factors.get(sector)
        if known is not None and known.first_shift_ev_a2 <= first_shift_ev_a2:
            return known
        block, shift_ev_a2 = self.block(sector), first_shift_ev_a2
        lower = np.empty_like(block.T) if known is None else known.lower
        while shift_ev_a2 < 1e4:
            lower[:] = block.T
            lower.T.ravel()[:: len(block) + 1] += shift_ev_a2
            lower, failed = spotrf(lower, lower=1, clean=0, overwrite_a=1)
            if not failed:
                self._factors[sector] = _Factor(lower, first_shift_ev_a2, shift_ev_a2)
                return self._factors[sector]
            shift_ev_a2 = max(4 * shift_ev_a2, 0.1)
        raise RelaxationError("the energy has no finite curvature: do atoms overlap?")

    def _softest_modes(self, sector: int) -> tuple[np.ndarray, np.ndarray]:
        """Curvatures, and a mode in each row."""
        lower, _, shift_ev_a2 = self._factors[sector]
        if (size := len(lower)) < _LANCZOS_FROM_SIZE:
            values, modes, *_ = ssyevr(self.block(sector).T, lower=1, range="I", il=1, iu=_MODES)
            return values[:_MODES], modes.T[:_MODES]
        # Block Lanczos on the inverse. A single vector would miss degenerate modes.
        basis, images = np.zeros((2, _LANCZOS_STEPS * _MODES, size))
        block = np.random.default_rng(0).standard_normal((_MODES, size))
        for start in range(0, len(basis), _MODES):
            for _ in range(2):
                block = block - (block @ basis[:start].T) @ basis[:start]
            block = basis[start : start + _MODES] = np.linalg.qr(block.T)[0].T
            block = spotrs(lower, block.T.astype(np.float32), lower=1)[0].T
            images[start : start + _MODES] = block
        inverses, mixtures = np.linalg.eigh(basis @ images.T)
        softest = slice(None, -_MODES - 1, -1)
        return 1 / inverses[softest] - shift_ev_a2, mixtures[:, softest].T @ basis
