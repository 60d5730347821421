"""Measures that need only each label's count."""

import numpy as np
from numpy.typing import ArrayLike

from .._checks import check_labels


def measurable(Y: ArrayLike) -> np.ndarray:
    labels = check_labels("Y", Y)
    if not labels.size:
        raise ValueError(f"Y must have at least one row and one label, got the shape {labels.shape}")
    return labels


def label_counts(labels: np.ndarray) -> np.ndarray:
    return labels.sum(axis=0, dtype=np.int64)


def cardinality(Y: ArrayLike) -> float:
    """Return the mean number of labels on a row (eq. 6)."""
    labels = measurable(Y)
    return int(label_counts(labels).sum()) / len(labels)


def density(Y: ArrayLike) -> float:
    """Return the share of ones in the matrix (eq. 7)."""
    labels = measurable(Y)
    return int(label_counts(labels).sum()) / labels.size


def mean_ir(Y: ArrayLike) -> float:
    """Return MeanIR: the commonest label's count over each label's count, averaged. Even labels give 1.

    A label on no row has no ratio and is left out. If every label is, the result is NaN.
    """
    counts = label_counts(measurable(Y))
    return float(np.mean(counts.max() / counts[counts > 0])) if counts.any() else float("nan")
