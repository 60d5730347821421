"""Label dependency (eq. 8), the level that it reaches by chance, and the correlations behind it."""

from typing import Any

import numpy as np

from .._common.checks import MAX_DENSE_CELLS, MAX_LABELS, as_matrix, row_chunks
from .._common.random import resolve_seed
from ._matrix import LabelBits, label_counts, label_matrix, label_rows

_CHANCE_DRAWS = 10_000
_MOST_PAIRED_LABELS = 20_000  # a draw for each of their pairs takes over 10 GB


def dependency(Y: Any, *, signed: bool = False) -> float:
    """Return the mean correlation of the label pairs, each weighted by its common rows (eq. 8).

    Correlations count by their size unless `signed`: the signed form does not give the paper's own Table 1.
    A constant label's correlations count as 0, and with no common rows the result is 0.
    """
    return dependencies(label_matrix(Y), signs=(signed,))[0]


def dependencies(matrix: Any, signs: tuple[bool, ...]) -> list[float]:
    """Return the dependency of a checked matrix for each of `signs`, from one count of its pairs."""
    common = common_rows(matrix)
    first, second = common.nonzero()
    first, second = first[first < second], second[first < second]
    shared = common[first, second] if len(first) else np.empty(0)
    counts = common.diagonal()
    return [float(_weighted_correlation(shared, counts[first], counts[second], matrix.shape[0], s)) for s in signs]


def label_correlations(Y: Any) -> np.ndarray:
    """Return the square matrix of the labels' Pearson correlations.

    As in `dependency`, a constant label's correlations count as 0. So does its own, on the diagonal.
    """
    matrix = label_matrix(Y)
    if matrix.shape[1] ** 2 > MAX_DENSE_CELLS:
        raise ValueError(
            f"the correlations of {matrix.shape[1]:,} labels are past the limit of {MAX_DENSE_CELLS:,} cells"
        )
    common = as_matrix("Y", common_rows(matrix).copy())
    counts = common.diagonal().copy()
    n_rows = matrix.shape[0]
    spreads = counts * (n_rows - counts)
    for rows in row_chunks(*common.shape):
        spread = np.sqrt(np.outer(spreads[rows], spreads))
        common[rows] = (n_rows * common[rows] - np.outer(counts[rows], counts)) / np.where(spread > 0, spread, np.inf)
    return np.clip(common, -1, 1, out=common)


def chance_dependency(Y: Any, *, signed: bool = False, random_state: int | np.random.Generator | None = 0) -> float:
    """Estimate the dependency of independent labels with the same counts, on as many rows.

    Eq. 8 is biased upward on few rows, and this is its floor. When columns are shuffled, a pair's common rows are
    hypergeometric, so they are drawn directly, at a cost that does not grow with the rows. Labels that are too
    many for a draw for each pair are shuffled once.
    """
    labels = label_matrix(Y)
    counts = label_counts(labels)
    n_rows = labels.shape[0]
    if len(counts) < 2:
        return 0.0
    if len(counts) > (_MOST_PAIRED_LABELS if isinstance(labels, np.ndarray) else MAX_LABELS):
        return dependency(_shuffled(counts, n_rows, resolve_seed(random_state)), signed=signed)
    first, second = (counts[members] for members in np.triu_indices(len(counts), 1))
    draws = (-(-_CHANCE_DRAWS // len(first)), len(first))
    common = np.random.default_rng(resolve_seed(random_state)).hypergeometric(first, n_rows - first, second, draws)
    return float(_weighted_correlation(common, first.astype(float), second.astype(float), n_rows, signed).mean())


def _shuffled(counts: np.ndarray, n_rows: int, seed: int) -> Any:
    """Return sparse labels with these counts, each on rows of its own drawing."""
    from scipy.sparse import csc_matrix

    source = np.random.default_rng(seed)
    rows = np.concatenate([source.choice(n_rows, count, replace=False) for count in counts.tolist()])
    return csc_matrix((np.ones(len(rows)), rows, np.append(0, np.cumsum(counts))), shape=(n_rows, len(counts)))


def common_rows(matrix: Any) -> Any:
    """Return each pair's number of common rows as floats: in sorted CSR if `matrix` is sparse or very wide."""
    if isinstance(matrix, LabelBits):
        return matrix.common_rows
    n_rows, n_labels = matrix.shape
    if isinstance(matrix, np.ndarray) and n_labels <= MAX_LABELS:
        common = np.zeros((n_labels, n_labels))
        for rows in row_chunks(n_rows, n_labels, cells=1 << 22):
            chunk = matrix[rows].astype(np.float32)  # exact in any order: a chunk has fewer than 2**24 rows
            common += chunk.T @ chunk
        return common
    ones = label_rows(matrix).astype(np.float64)
    return (ones.T.tocsr() @ ones).sorted_indices()  # pairs are then summed in a dense matrix's order


def _weighted_correlation(
    common: np.ndarray, first: np.ndarray, second: np.ndarray, n_rows: int, signed: bool
) -> np.ndarray:
    """Apply eq. 8 along the last axis, to pairs given by their common rows and their two counts."""
    spread = np.sqrt(first * (n_rows - first) * second * (n_rows - second))
    correlation = (n_rows * common - first * second) / np.where(spread > 0, spread, np.inf)
    weighted = (correlation if signed else np.abs(correlation)) * common
    return weighted.sum(axis=-1) / np.maximum(common.sum(axis=-1), 1)
