"""Folds of given sizes, with each label's share in each as near as can be to its share in the whole."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..measures import label_counts
from ._groups import sum_by
from ._swap_kernel import Folds, swap_units

# The effort: a sum that is soon spent, more for each cell (a row or a positive label), and more for each fold-label
# pair. Tiny data needs less than the first sum, so there is a limit for each cell too.
_BASE_WORK, _CELL_WORK, _PAIR_WORK, _MOST_CELL_WORK = 45_000_000, 20, 1500, 6000
# Once the search outgrows the processor's caches, each step takes several times as long. So the effort grows by this
# power of the size, and what that leaves undone goes to the rounds on the labels that a fold still lacks.
# On 200,000 rows of 30,000 labels, that costs a sixth more LD than an effort in proportion, in two fifths of the time.
_GROWTH = 0.4
# In rows of the smallest fold. While it is hot, the search can empty a pair in order to fill others.
_HOT_SHARE, _HOT, _HOT_EMPTY_COST, _COOL = 0.7, 40, 50, 2
_COOL_ROUNDS = 10
_FOCUS = 10  # after the first round, a label that a fold lacks gets this many times its share


def balance(
    rows: sparse.csr_array,
    unit_of: NDArray[np.int64],
    fold_of: NDArray[np.int64],
    sizes: NDArray[np.int64],
    source: np.random.Generator,
) -> NDArray[np.int64]:
    """Return each unit's fold after swaps, given each row's unit, each unit's fold, and the sizes to keep to."""
    n_rows = len(unit_of)
    n_units = len(fold_of)
    totals = label_counts(rows)
    varied = np.flatnonzero((totals > 0) & (totals < n_rows))
    if not len(varied) or len(sizes) == n_units:
        return fold_of
    totals = totals[varied]
    # The search tries a fold's units in turn, which is much faster where they are neighbours in memory.
    order = source.permutation(n_units)
    order = order[np.argsort(fold_of[order], kind="stable")]
    by_unit = sum_by(unit_of, rows)[order][:, varied]
    folds = _folds(by_unit, np.bincount(unit_of)[order], totals / (n_rows - totals), fold_of[order], sizes)
    # A small test part is not owed a label that it would hardly meet by chance: that would fill it with rare rows.
    owed = (sizes[:, None] >= sizes.max() - 1) | (2 * np.outer(sizes, totals) >= n_rows)
    cells = by_unit.nnz + n_rows
    extra = (_CELL_WORK * cells + _PAIR_WORK * owed.size) / _BASE_WORK
    budget = min(_BASE_WORK * (1 + min(extra, extra**_GROWTH)), _MOST_CELL_WORK * cells)
    one_row = 1 / sizes.min()
    slack = n_rows // n_units // 2  # half of the mean unit
    state = source.integers(2**64, size=1, dtype=np.uint64)

    labels = np.arange(len(varied))
    folds.empty_costs[:] = owed * (_HOT_EMPTY_COST * one_row)
    swap_units(folds, labels, round(_HOT_SHARE * budget), _HOT * one_row, slack, state)

    folds.empty_costs[:] = owed * n_rows  # more than any term of LD
    fillable = np.minimum(owed.sum(axis=0), np.diff(folds.label_starts))
    for _ in range(_COOL_ROUNDS):
        work = (1 - _HOT_SHARE) * budget * min(1, _FOCUS * len(labels) / len(varied))
        swap_units(folds, labels, round(work), _COOL * one_row, slack, state)
        labels = np.flatnonzero((owed & (folds.counts > 0)).sum(axis=0) < fillable)
    return folds.fold_of[np.argsort(order)]


def _folds(
    by_unit: sparse.csr_array,
    unit_sizes: NDArray[np.int64],
    odds: NDArray[np.float64],
    fold_of: NDArray[np.int64],
    sizes: NDArray[np.int64],
) -> Folds:
    """Return the state of a search whose units come fold by fold."""
    by_label = by_unit.tocsc()
    counts = sum_by(fold_of, by_unit).toarray()
    # SciPy chooses its index types by size, and each new mix would compile the kernel again.
    return Folds(
        unit_sizes=unit_sizes,
        unit_starts=by_unit.indptr.astype(np.int64),
        labels=by_unit.indices.astype(np.int32),
        positives=by_unit.data,
        label_starts=by_label.indptr.astype(np.int64),
        holders=by_label.indices.astype(np.int64),
        odds=odds,
        fold_of=fold_of,
        slot_of=np.arange(len(fold_of)),
        members=np.arange(len(fold_of)),
        starts=np.append(0, np.bincount(fold_of).cumsum()),
        sizes=sizes,
        excess=sum_by(fold_of, unit_sizes) - sizes,
        counts=counts,
        empty_costs=np.empty(counts.shape),
        adding=np.empty(counts.shape),
        removing=np.empty(counts.shape),
        carried=np.zeros(len(odds), int),
        overlap=np.zeros(len(odds)),
    )
