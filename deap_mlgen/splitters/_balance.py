"""Folds of fixed sizes, with each label's share in each as near as can be to its share in the whole."""

from typing import Any

import numpy as np

from ..measures import LabelRows
from ._swap_kernel import Folds, Ones, swap_rows

# The effort: a sum that is soon spent, more for each cell (a row or a positive label), and more for each fold-label
# pair. Tiny data needs less than the first sum, so there is a limit for each cell too.
_BASE_WORK, _CELL_WORK, _PAIR_WORK, _MOST_CELL_WORK = 45_000_000, 20, 1500, 6000
# In rows of the smallest fold. While it is hot, the search can empty a pair in order to fill others.
_HOT_SHARE, _HOT, _HOT_EMPTY_COST, _COOL = 0.7, 40, 50, 2
_MOST_COOL_ROUNDS = 10  # with thousands of rare labels, one round does not fill every pair that it could


def balance(rows: LabelRows, fold_of: np.ndarray, source: np.random.Generator) -> np.ndarray:
    """Return each row's fold after swaps, which keep the sizes of the folds in `fold_of`."""
    n_rows, sizes, totals = rows.n_rows, np.bincount(fold_of), rows.counts()
    varied = np.flatnonzero((totals > 0) & (totals < n_rows))
    if not len(varied) or len(sizes) == n_rows:
        return fold_of
    # The search tries a fold's rows in turn, which is much faster where they are neighbours in memory.
    order = source.permutation(n_rows)
    order = order[np.argsort(fold_of[order], kind="stable")]
    by_row = rows.to_sparse()[order]
    ones = _ones(by_row if len(varied) == rows.n_labels else by_row[:, varied])
    folds = _folds(ones, fold_of[order])
    # A small test part is not owed a label that it would hardly meet by chance: that would fill it with rare rows.
    owed = (sizes[:, None] >= sizes.max() - 1) | (2 * np.outer(sizes, totals[varied]) >= n_rows)
    cells = len(ones.labels) + n_rows
    budget = min(_BASE_WORK + _CELL_WORK * cells + _PAIR_WORK * owed.size, _MOST_CELL_WORK * cells)
    one_row, state = 1 / sizes.min(), source.integers(2**64, size=1, dtype=np.uint64)
    stays = np.zeros(len(varied))
    folds.empty_costs[:] = owed * (_HOT_EMPTY_COST * one_row)
    swap_rows(ones, folds, stays, round(_HOT_SHARE * budget), _HOT * one_row, state)
    folds.empty_costs[:] = owed * n_rows  # more than any term of LD
    unavoidable = np.maximum(owed.sum(axis=0) - totals[varied], 0).sum()
    empty = (owed & (folds.counts == 0)).sum()
    for _ in range(_MOST_COOL_ROUNDS):
        swap_rows(ones, folds, stays, round((1 - _HOT_SHARE) * budget), _COOL * one_row, state)
        before, empty = empty, (owed & (folds.counts == 0)).sum()
        if empty in (before, unavoidable):
            break
    balanced = np.empty_like(fold_of)
    balanced[order] = folds.fold_of
    return balanced


def _ones(by_row: Any) -> Ones:
    by_label = by_row.tocsc()
    # SciPy chooses its index types by size, and each new mix would compile the kernel again.
    return Ones(
        row_starts=by_row.indptr.astype(np.int64),
        labels=by_row.indices.astype(np.int32),
        label_starts=by_label.indptr.astype(np.int64),
        rows=by_label.indices.astype(np.int64),
    )


def _folds(ones: Ones, fold_of: np.ndarray) -> Folds:
    """Return the state of a search whose rows come fold by fold."""
    sizes, n_labels = np.bincount(fold_of), len(ones.label_starts) - 1
    pairs = np.repeat(fold_of, np.diff(ones.row_starts)) * n_labels + ones.labels
    counts = np.bincount(pairs, minlength=len(sizes) * n_labels).reshape(len(sizes), n_labels)
    return Folds(
        fold_of=fold_of,
        slot_of=np.arange(len(fold_of)),
        members=np.arange(len(fold_of)),
        starts=np.append(0, np.cumsum(sizes)),
        counts=counts,
        empty_costs=np.empty(counts.shape),
        adding=np.empty(counts.shape),
        removing=np.empty(counts.shape),
    )
