"""Scores of predicted labels, from the counts of hits and errors."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..._common.checks import row_chunks


class Counts(NamedTuple):
    """The cells a, b and c of Luaces et al., eq. 4, summed over each label, each row or the whole matrix."""

    hits: np.ndarray
    extra: np.ndarray
    missed: np.ndarray


def hamming_loss(counts: dict[str, Counts]) -> float:
    by_row = counts["example"]
    return int((by_row.extra + by_row.missed).sum()) / (len(by_row.hits) * len(counts["macro"].hits))


def subset_accuracy(counts: dict[str, Counts]) -> float:
    return float(np.mean(counts["example"].extra + counts["example"].missed == 0))


def mean_ratio(
    all_counts: dict[str, Counts], average: str, extra_weight: float, missed_weight: float, undefined: str
) -> float:
    """Return the mean of hits / (hits + weighted errors), which is the form of every score that can be 0/0."""
    counts = all_counts[average]
    denominators = counts.hits + extra_weight * counts.extra + missed_weight * counts.missed
    defined = denominators > 0
    ratios = np.divide(counts.hits, denominators, out=np.zeros(len(defined)), where=defined)
    empty = sum(counts) == 0  # nothing is present, and nothing is predicted
    if undefined == "skip":
        ratios = ratios[defined]
    elif undefined == "auto" and average == "macro":
        ratios = ratios[~empty]
    elif undefined == "mulan" or (undefined == "auto" and average == "example"):
        ratios[empty] = 1
    return float(ratios.mean()) if len(ratios) else math.nan


def count(true: Any, predicted: Any) -> dict[str, Counts]:
    """Return the counts that each kind of average goes over: the whole matrix, each label, and each row."""
    n_rows, n_labels = true.shape
    as_sparse = sparse.issparse(true) or sparse.issparse(predicted)
    convert = sparse.csr_array if as_sparse else np.asarray
    by_label, by_row = np.zeros((3, n_labels), dtype=np.int64), np.zeros((3, n_rows), dtype=np.int64)
    both_sparse = sparse.issparse(true) and sparse.issparse(predicted)
    for rows in [slice(None)] if both_sparse else row_chunks(n_rows, n_labels):
        present, claimed = convert(true[rows] != 0), convert(predicted[rows] != 0)
        for kind, cells in enumerate((present * claimed, claimed > present, present > claimed)):
            by_label[kind] += cells.sum(axis=0)
            by_row[kind, rows] = cells.sum(axis=1)
    return {
        "micro": Counts(*by_label.sum(axis=1, keepdims=True)),
        "macro": Counts(*by_label),
        "example": Counts(*by_row),
    }
