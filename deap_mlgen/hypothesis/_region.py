"""Pickles of release 0.1 look for a region here."""

from .shapes import Region


def _from_bytes(values: bytes, n_features: int) -> Region:
    return Region._of(len(values) // (8 * n_features) - 1, values, n_features)
