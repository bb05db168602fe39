"""Conformers that were found before: shipped for the library, cached for other molecules."""

from functools import cache

import numpy as np

from zeodiff.storage.cache import Cache
from zeodiff.storage.model_file import SHIPPED_DIR, ModelFile, read_model_file, write_model_file

CONFORMERS_PATH = SHIPPED_DIR / "conformers.safetensors"
CONFORMER_STEP_A = 0.005  # coordinates are whole multiples of this
_CACHE = Cache("conformers", version=1)


def stored_conformers(smiles: str, numbers: np.ndarray) -> np.ndarray | None:
    """(conformers, atoms, 3), if they are for these elements in this order."""
    saved = _shipped().get(smiles) or _CACHE.get(smiles)
    if saved is None or not np.array_equal(saved[0], numbers):
        return None
    return np.reshape(saved[1], (-1, len(numbers), 3)) * CONFORMER_STEP_A


def store_conformers(smiles: str, numbers: np.ndarray, positions: np.ndarray) -> None:
    _CACHE.put(smiles, [numbers.tolist(), _in_steps(positions).tolist()])


def ship_conformers(guests: dict[str, tuple[np.ndarray, np.ndarray]]) -> None:
    """From each SMILES's atomic numbers and positions."""
    numbers, positions = zip(*guests.values(), strict=True)
    arrays = {
        "numbers": np.concatenate(numbers).astype(np.uint8),
        "positions": np.concatenate([_in_steps(array) for array in positions]),
        "sizes": np.array([array.shape[:2] for array in positions], np.int32),
    }
    write_model_file(ModelFile("conformers", {"smiles": list(guests)}, arrays), CONFORMERS_PATH)


def _in_steps(positions: np.ndarray) -> np.ndarray:
    return (positions / CONFORMER_STEP_A).round().astype(np.int16).ravel()


@cache
def _shipped() -> dict[str, tuple[np.ndarray, np.ndarray]]:
    if not CONFORMERS_PATH.exists():  # while it is being rebuilt
        return {}
    file = read_model_file(CONFORMERS_PATH, "conformers")
    counts, atoms = file.arrays["sizes"].T
    numbers = np.split(file.arrays["numbers"], atoms.cumsum()[:-1])
    positions = np.split(file.arrays["positions"], (3 * counts * atoms).cumsum()[:-1])
    return dict(zip(file.config["smiles"], zip(numbers, positions, strict=True), strict=True))
