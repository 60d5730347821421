"""How many labels there are on a row."""

from typing import Any

from ._matrix import label_counts, label_matrix


def cardinality(Y: Any) -> float:
    """Return the mean number of labels on a row (eq. 6)."""
    labels = label_matrix(Y)
    return int(label_counts(labels).sum()) / labels.shape[0]


def density(Y: Any) -> float:
    """Return the share of ones in the matrix (eq. 7)."""
    labels = label_matrix(Y)
    return float(label_counts(labels).mean() / labels.shape[0])
