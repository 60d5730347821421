"""Imbalance and concurrence (Charte et al.). A label on no row has no imbalance ratio, and is left out of them all."""

import math
from typing import Any

import numpy as np

from ._matrix import label_counts, label_matrix, label_rows, reduce_rows


def irlbl(Y: Any) -> np.ndarray:
    """Return each label's IRLbl: the commonest label's count over its own. A label on no row gets NaN."""
    return _ratios(label_counts(label_matrix(Y)))


def mean_ir(Y: Any) -> float:
    """Return MeanIR: the commonest label's count over each label's count, averaged. Even labels give 1.

    A label on no row has no ratio and is left out. If every label is, the result is NaN.
    """
    ratios = _defined_ratios(Y)
    return float(np.mean(ratios)) if len(ratios) else math.nan


def max_ir(Y: Any) -> float:
    """Return MaxIR: the commonest label's count over that of the rarest one that occurs, or NaN if none does."""
    ratios = _defined_ratios(Y)
    return float(ratios.max()) if len(ratios) else math.nan


def cvir(Y: Any) -> float:
    """Return CVIR: the sample standard deviation of IRLbl over MeanIR, or NaN unless two labels occur."""
    return variation(_defined_ratios(Y))


def scumble(Y: Any) -> float:
    """Return SCUMBLE, from 0 to 1: how much rare labels share their rows with common ones.

    A row scores 1 less the geometric mean of its labels' IRLbl over their arithmetic mean, and the result is the mean
    of all rows. A row with one label or none scores 0.
    """
    return float(row_scumbles(label_rows(label_matrix(Y))).mean())


def scumble_cv(Y: Any) -> float:
    """Return the sample standard deviation of the rows' SCUMBLE over its mean; NaN if that is 0, or on one row."""
    return variation(row_scumbles(label_rows(label_matrix(Y))))


def row_scumbles(rows: Any) -> np.ndarray:
    ratios = _ratios(label_counts(rows))
    lengths = np.maximum(np.diff(rows.indptr), 1)
    # Through logarithms: the product of a few hundred ratios overflows.
    geometric = np.exp(reduce_rows(rows, np.add, np.log(ratios), unlabeled=0) / lengths)
    arithmetic = reduce_rows(rows, np.add, ratios, unlabeled=1) / lengths
    # Equal ratios must give exactly 0, or the CV would measure rounding errors.
    even = reduce_rows(rows, np.minimum, ratios, unlabeled=1) == reduce_rows(rows, np.maximum, ratios, unlabeled=1)
    return np.where(even, 0.0, np.maximum(1 - geometric / arithmetic, 0))


def variation(values: np.ndarray) -> float:
    """Return the coefficient of variation, with n - 1 in the deviation as R has it."""
    return float(values.std(ddof=1) / values.mean()) if len(values) > 1 and values.any() else math.nan


def _ratios(counts: np.ndarray) -> np.ndarray:
    return counts.max() / np.where(counts > 0, counts, np.nan)


def _defined_ratios(Y: Any) -> np.ndarray:
    ratios = irlbl(Y)
    return ratios[ratios > 0]
