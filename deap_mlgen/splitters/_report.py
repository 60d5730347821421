"""How well a set of folds keeps the labels' shares."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..measures import count_labelsets, label_matrix, label_rows


def fold_report(Y: Any, folds: Any) -> dict[str, Any]:
    """Measure the test parts of `folds`: any splitter, a list of (train, test) pairs, or a list of test rows.

    The result holds plain numbers and lists, and is the same as `deap-mlgen split --json` prints. Counts are summed
    over all the folds given, and errors are averaged.

    - `size_error`: the mean distance of a fold's size from the folds' mean size (ED in Sechidis et al.).
    - `label_distribution_error`: the mean, over folds and labels, of the distance between a label's odds (positive
      rows over negative rows) in the fold and in the whole (their LD). A fold without a negative row counts as having
      one; `full_pairs` says how often. A label on no row, or on every row, has an error of 0.
    - `empty_pairs`: fold-label pairs with no positive row. No split avoids `unavoidable_empty_pairs` of them.
    - `problem_cases`: fold-label pairs with one positive row or none (Charte et al.).
    - `rare_labels`: the columns of the labels too rare to expect one row in each fold.

    Raises:
        ValueError: if `Y` is not a label matrix; or a fold is empty, repeats a row, names one that is not there, or
            has one in both of its parts.
    """
    matrix = label_matrix(Y)
    rows = label_rows(matrix)
    n_rows, totals, sparse = rows.n_rows, rows.counts(), rows.to_sparse()
    times_tested, entries = np.zeros(n_rows, dtype=np.int64), []
    for test in held_out_parts(folds.split(matrix, matrix) if hasattr(folds, "get_n_splits") else folds, n_rows):
        times_tested[test] += 1
        entries.append(_measure(np.bincount(sparse[test].indices, minlength=rows.n_labels), len(test), totals, n_rows))
    if not entries:
        raise ValueError("folds must hold at least one fold; a splitter's split() can be read only once")
    columns = {key: np.array([entry[key] for entry in entries]) for key in entries[0]}
    sizes, labelsets = columns["size"], count_labelsets(rows)
    return {
        "n_samples": n_rows,
        "n_labels": rows.n_labels,
        "n_folds": len(entries),
        "size_error": float(np.abs(sizes - sizes.mean()).mean()),
        "label_distribution_error": float(columns["label_distribution_error"].mean()),
        "empty_pairs": int(columns["empty_pairs"].sum()),
        "unavoidable_empty_pairs": int(np.maximum(len(entries) - times_tested.max() * totals, 0).sum()),
        "full_pairs": int(columns["full_pairs"].sum()),
        "problem_cases": int(columns["problem_cases"].sum()),
        "n_unique_labelsets": int((labelsets == 1).sum()),
        "n_unlabeled": int((rows.lengths() == 0).sum()),
        "rare_labels": np.flatnonzero(totals * sizes.sum() < n_rows * len(entries)).tolist(),
        "folds": entries,
    }


def _measure(counts: np.ndarray, size: int, totals: np.ndarray, n_rows: int) -> dict[str, Any]:
    varied = totals < n_rows
    errors = np.abs(counts / np.maximum(size - counts, 1) - totals / np.maximum(n_rows - totals, 1))
    return {
        "size": size,
        "label_distribution_error": float((errors * varied).mean()),
        "empty_pairs": int((counts == 0).sum()),
        "full_pairs": int(((counts == size) & varied).sum()),
        "problem_cases": int((counts <= 1).sum()),
    }


def held_out_parts(folds: Any, n_rows: int) -> Iterator[np.ndarray]:
    if isinstance(folds, str) or not np.iterable(folds):
        raise ValueError(f"folds must be a splitter, or a list of (train, test) pairs or of test rows, got {folds!r}")
    for number, fold in enumerate(folds):
        is_pair = isinstance(fold, tuple | list | np.ndarray) and len(fold) == 2 and all(map(np.iterable, fold))
        parts = [_check_rows(f"folds[{number}]", part, n_rows) for part in (fold if is_pair else [fold])]
        if len(repeated := np.flatnonzero(np.bincount(np.concatenate(parts)) > 1)):
            raise ValueError(f"folds[{number}] has row {repeated[0]} twice; a split may use each row once")
        yield parts[-1]


def _check_rows(name: str, part: Any, n_rows: int) -> np.ndarray:
    rows = np.asarray(part)
    if rows.ndim != 1 or not len(rows) or rows.dtype.kind not in "iu":
        raise ValueError(f"{name} must list one or more row numbers, got {rows.dtype} of the shape {rows.shape}")
    if len(outside := rows[(rows < 0) | (rows >= n_rows)]):
        raise ValueError(f"{name} has row {outside[0]}, but the rows of Y count from 0 to {n_rows - 1}")
    return rows.astype(np.int64, copy=False)
