"""Labelsets: the distinct combinations of labels. The empty one counts, as in mldr."""

import math
from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np

from .._common.checks import check_integer
from ._matrix import label_matrix, label_rows


def labelset_counts(Y: Any) -> dict[tuple[int, ...], int]:
    """Return each labelset, as its labels' columns, with its number of rows: the commonest first, then as met."""
    counted = _count(label_rows(label_matrix(Y))).most_common()
    return {tuple(np.frombuffer(labels, dtype=np.int32).tolist()): count for labels, count in counted}


def n_labelsets(Y: Any) -> int:
    """Return the number of distinct labelsets."""
    return len(_count(label_rows(label_matrix(Y))))


def tcs(Y: Any, *, n_features: int) -> float:
    """Return the theoretical complexity score: ln(inputs x labels x labelsets) (Charte et al., eq. 1).

    With no inputs the result is NaN.
    """
    labels = label_matrix(Y)
    return complexity(check_integer("n_features", n_features, 0), labels.shape[1], n_labelsets(labels))


def complexity(n_features: int, n_labels: int, n_labelsets: int) -> float:
    return math.log(n_features * n_labels * n_labelsets) if n_features else math.nan


def count_labelsets(rows: Any) -> np.ndarray:
    """Return the number of rows of each labelset."""
    return np.fromiter(_count(rows).values(), dtype=np.int64)


def _count(rows: Any) -> Counter[bytes]:
    packed = rows.indices.astype(np.int32).tobytes()
    return Counter(packed[start:stop] for start, stop in pairwise((np.int64(4) * rows.indptr).tolist()))
