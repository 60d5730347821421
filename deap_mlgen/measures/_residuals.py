"""What the inputs leave unexplained: measures of the labels less their probabilities."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._common.checks import MAX_LABELS, as_matrix, check_inputs
from ._dependency import common_rows
from ._matrix import check_paired, label_counts, label_matrix


def uncertainty(Y: Any, P: Any) -> float:
    """Return the share of the labels' variance that their probabilities `P` leave unexplained.

    It is the sum of the labels' mean squared residuals, `Y - P`, divided by the sum of their variances. So it is 0 if
    `P` is `Y`, 1 if `P` holds only the labels' frequencies, and NaN if every label is constant.
    """
    check_paired(Y, P, "Y and P")
    labels = label_matrix(Y)
    counts = label_counts(labels)
    variation = counts @ (1 - counts / labels.shape[0])
    residuals = _residuals(labels, P)
    return float(np.vdot(residuals, residuals) / variation) if variation else math.nan


def conditional_dependency(Y: Any, P: Any) -> float:
    """Return the dependency (eq. 8) that is left when the labels' probabilities `P` are known.

    It has the weights of `dependency`, and the correlations of the residuals `Y - P` in place of those of `Y`.
    A constant residual's correlations count as 0, and with no common rows the result is 0.
    """
    check_paired(Y, P, "Y and P")
    labels = label_matrix(Y)
    if labels.shape[1] > MAX_LABELS:
        raise ValueError(f"conditional_dependency takes at most {MAX_LABELS:,} labels, got {labels.shape[1]:,}")
    residuals = _residuals(labels, P)
    residuals -= residuals[0].copy()  # a constant residual is then exactly 0, which its rounded mean would not make it
    residuals -= residuals.mean(axis=0)
    products = residuals.T @ residuals
    spreads = np.sqrt(products.diagonal())
    spreads[spreads == 0] = np.inf
    weights = np.triu(as_matrix("Y", common_rows(labels)), 1)
    return float(np.vdot(np.abs(products) / spreads / spreads[:, None], weights) / max(weights.sum(), 1))


def _residuals(labels: Any, P: Any) -> NDArray[np.float64]:
    probabilities = check_inputs("P", P)
    if probabilities.shape != labels.shape:
        raise ValueError(f"P must have the shape of Y, {labels.shape}, got {probabilities.shape}")
    low = probabilities.min()
    high = probabilities.max()
    if low < 0 or high > 1 + 1e-6:  # a sum of probabilities can pass 1 by the rounding of single precision
        raise ValueError(f"P must hold probabilities, between 0 and 1, got {low if low < 0 else high}")
    return as_matrix("Y", labels[:]) - probabilities
