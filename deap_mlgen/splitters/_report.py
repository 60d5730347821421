"""How well a set of folds keeps the labels' shares."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from .._common.archive import plain_json
from ..measures import count_labelsets, label_counts, label_matrix, label_rows
from ._groups import number_groups, sum_by


def fold_report(Y: Any, folds: Any, groups: ArrayLike | None = None) -> dict[str, Any]:
    """Measure the test parts of `folds`: any splitter, a list of (train, test) pairs, or a list of test rows.

    The result holds plain numbers and lists, and is the same as `deap-mlgen split --json` prints. Counts are summed
    over all the folds given, and errors are averaged.

    - `size_error`: the mean distance of a fold's size from the folds' mean size (ED in Sechidis et al.).
    - `label_distribution_error`: the mean, over folds and labels, of the distance between a label's odds (positive
      rows over negative rows) in the fold and in the whole (their LD). A fold without a negative row counts as having
      one; `full_pairs` says how often. A label on no row, or on every row, has an error of 0.
    - `empty_pairs`: fold-label pairs with no positive row. No split avoids `unavoidable_empty_pairs` of them.
    - `problem_cases`: fold-label pairs with one positive row or none (Charte et al.). Spreading a rare label evenly
      can raise this count.
    - `rare_labels`: the columns of the labels too rare to expect one row in each fold.
    - `divided_groups`, only with `groups`: how often a test part holds some of a group's rows, and not all. A splitter
      is given the groups.

    Raises:
        ValueError: if `Y` is not a label matrix; or a fold is empty, repeats a row, names one that is not there, or
            has one in both of its parts.
    """
    matrix = label_matrix(Y)
    n_rows, n_labels = matrix.shape
    ones = label_rows(matrix)
    totals = label_counts(ones)
    group_of = number_groups(groups, n_rows)
    tests = list(held_out_parts(folds, matrix, groups))
    if not tests:
        raise ValueError("folds must hold at least one fold; a splitter's split() can be read only once")
    entries = [_measure(ones[test].sum(axis=0), len(test), totals, n_rows) for test in tests]
    table = pd.DataFrame(entries)
    sizes = table["size"]
    n_repeats = np.bincount(np.concatenate(tests)).max()
    n_holders = (sum_by(group_of, ones) > 0).sum(axis=0)
    report = {
        "n_samples": n_rows,
        "n_labels": n_labels,
        "n_folds": len(tests),
        "size_error": abs(sizes - sizes.mean()).mean(),
        "label_distribution_error": table["label_distribution_error"].mean(),
        **table[["empty_pairs", "full_pairs", "problem_cases"]].sum(),
        "unavoidable_empty_pairs": np.maximum(len(tests) - n_repeats * n_holders, 0).sum(),
        "n_unique_labelsets": (count_labelsets(ones) == 1).sum(),
        "n_unlabeled": (np.diff(ones.indptr) == 0).sum(),
        "rare_labels": np.flatnonzero(totals * sizes.sum() < n_rows * len(tests)),
        "folds": entries,
    }
    if groups is not None:
        report["divided_groups"] = sum(len(np.intersect1d(group_of[test], np.delete(group_of, test))) for test in tests)
    return plain_json(report)


def _measure(counts: NDArray[np.int64], size: int, totals: NDArray[np.int64], n_rows: int) -> dict[str, float]:
    varied = totals < n_rows
    errors = np.abs(counts / np.maximum(size - counts, 1) - totals / np.maximum(n_rows - totals, 1))
    return {
        "size": size,
        "label_distribution_error": (errors * varied).mean(),
        "empty_pairs": (counts == 0).sum(),
        "full_pairs": (counts[varied] == size).sum(),
        "problem_cases": (counts <= 1).sum(),
    }


def held_out_parts(folds: Any, Y: Any, groups: ArrayLike | None) -> Iterator[NDArray[np.int64]]:
    """Yield the checked test rows of each fold: of a splitter, of a (train, test) pair, or those rows alone."""
    if hasattr(folds, "get_n_splits"):
        folds = folds.split(Y, Y, groups)
    if isinstance(folds, str) or not np.iterable(folds):
        raise ValueError(f"folds must be a splitter, or a list of (train, test) pairs or of test rows, got {folds!r}")
    for number, fold in enumerate(folds):
        is_pair = isinstance(fold, tuple | list | np.ndarray) and len(fold) == 2 and all(map(np.iterable, fold))
        parts = [_check_rows(f"folds[{number}]", part, Y.shape[0]) for part in (fold if is_pair else [fold])]
        uses = np.bincount(np.concatenate(parts))
        if uses.max() > 1:
            raise ValueError(f"folds[{number}] has row {uses.argmax()} twice; a split may use each row once")
        yield parts[-1]


def _check_rows(name: str, part: ArrayLike, n_rows: int) -> NDArray[np.int64]:
    rows = np.asarray(part)
    if rows.ndim != 1 or not len(rows) or rows.dtype.kind not in "iu":
        raise ValueError(f"{name} must list one or more row numbers, got {rows.dtype} of the shape {rows.shape}")
    outside = rows[(rows < 0) | (rows >= n_rows)]
    if len(outside):
        raise ValueError(f"{name} has row {outside[0]}, but the rows of Y count from 0 to {n_rows - 1}")
    return rows.astype(np.int64)
