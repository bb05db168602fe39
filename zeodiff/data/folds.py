"""Folds for cross-validation that depend on names alone."""

import zlib

FOLDS = 5


def fold_of(name: str, folds: int = FOLDS) -> int:
    """By a checksum, so that a paper or a framework keeps its fold whatever else a table holds."""
    return zlib.crc32(name.encode()) % folds
