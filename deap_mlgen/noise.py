"""Weak labels. Each function takes a label matrix and a NumPy generator, and can be `generate`'s `noise`."""

import math
from typing import Any

import numpy as np

from ._common.checks import LABEL_DTYPE, check_labels, check_number, row_chunks

__all__ = ["by_propensity", "single_positive"]


def single_positive(Y: Any, rng: np.random.Generator) -> np.ndarray:
    """Return the labels with one of each row's positives kept, each with the same chance."""
    labels = check_labels("Y", Y)
    observed = np.zeros(labels.shape, LABEL_DTYPE)
    places = rng.random(len(labels))
    for rows in row_chunks(*labels.shape):
        ranks = np.cumsum(labels[rows], axis=1)
        observed[rows] = (labels[rows] != 0) & (ranks == 1 + np.floor(places[rows, None] * ranks[:, -1:]))
    return observed


def by_propensity(Y: Any, rng: np.random.Generator, *, a: float = 0.55, b: float = 1.5) -> np.ndarray:
    """Return the labels with each positive kept by its label's propensity, so that rare labels lose the most.

    The model is that of Jain, Prabhu and Varma (2016). Of `N` rows, a label on `n` has the propensity
    `1 / (1 + (ln N - 1) * ((b + 1) / (n + b)) ** a)`.
    """
    labels, a, b = check_labels("Y", Y), check_number("a", a, 0), check_number("b", b, 0)
    scale = math.log(max(len(labels), math.e)) - 1
    counts = np.maximum(labels.sum(axis=0, dtype=np.int64), 1)
    propensities = 1 / (1 + scale * ((b + 1) / (counts + b)) ** a)
    observed = labels.astype(LABEL_DTYPE)
    for rows in row_chunks(*labels.shape):
        observed[rows] &= rng.random(observed[rows].shape) < propensities
    return observed
