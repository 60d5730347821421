"""Label dependency (eq. 8), and the level that it reaches by chance."""

import numpy as np
from numpy.typing import ArrayLike

from .._checks import row_chunks
from .._random import resolve_seed
from ._basic import label_counts, measurable

_CHANCE_DRAWS = 40_000


def dependency(Y: ArrayLike, *, signed: bool = False) -> float:
    """Return the mean correlation of the label pairs, each weighted by its common rows (eq. 8).

    Correlations count by their size unless `signed`: the signed form does not give the paper's own Table 1.
    A constant label's correlations count as 0, and with no common rows the result is 0.
    """
    labels = measurable(Y)
    common = np.zeros((labels.shape[1], labels.shape[1]))
    for rows in row_chunks(len(labels), len(common), cells=1 << 22):
        chunk = labels[rows].astype(np.float32)  # exact in any order: a chunk has fewer than 2**24 rows
        common += chunk.T @ chunk
    first, second = np.nonzero(np.triu(common, 1))
    counts = np.diag(common)
    return float(_weighted_correlation(common[first, second], counts[first], counts[second], len(labels), signed))


def chance_dependency(
    Y: ArrayLike, *, signed: bool = False, random_state: int | np.random.Generator | None = 0
) -> float:
    """Estimate the dependency of independent labels with the same counts, on as many rows.

    Eq. 8 is biased upward on few rows, and this is its floor. When columns are shuffled, a pair's common rows are
    hypergeometric, so they are drawn directly, at a cost that does not grow with the rows.
    """
    labels = measurable(Y)
    counts, n_rows = label_counts(labels), len(labels)
    if len(counts) < 2:
        return 0.0
    first, second = (counts[members] for members in np.triu_indices(len(counts), 1))
    draws = (-(-_CHANCE_DRAWS // len(first)), len(first))
    common = np.random.default_rng(resolve_seed(random_state)).hypergeometric(first, n_rows - first, second, draws)
    return float(_weighted_correlation(common, first.astype(float), second.astype(float), n_rows, signed).mean())


def _weighted_correlation(
    common: np.ndarray, first: np.ndarray, second: np.ndarray, n_rows: int, signed: bool
) -> np.ndarray:
    """Apply eq. 8 along the last axis, to pairs given by their common rows and their two counts."""
    spread = np.sqrt(first * (n_rows - first) * second * (n_rows - second))
    correlation = (n_rows * common - first * second) / np.where(spread > 0, spread, np.inf)
    weighted = (correlation if signed else np.abs(correlation)) * common
    return weighted.sum(axis=-1) / np.maximum(common.sum(axis=-1), 1)
