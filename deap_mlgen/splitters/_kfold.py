"""K-fold splitters. Each row is tested once in each repeat, and the folds' sizes differ by one row at most."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._common.checks import check_integer
from ..measures import LabelRows
from ._balance import balance
from ._base import RandomState, Splitter
from ._strata import stratified_order


class _KFold(Splitter):
    _is_stratified = _is_balanced = False

    def __init__(self, n_splits: int = 10, *, random_state: RandomState = None) -> None:
        self.n_splits = n_splits
        self.random_state = random_state
        self._check()

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of splits, over all repeats."""
        return int(self.n_splits) * int(self.n_repeats)

    def _check(self, n_rows: int | None = None) -> None:
        check_integer("n_splits", self.n_splits, 2)
        check_integer("n_repeats", self.n_repeats, 1)
        self._check_seed()
        if n_rows is not None and self.n_splits > n_rows:
            raise ValueError(
                f"n_splits is {self.n_splits}, more folds than rows ({n_rows}); each fold needs a row, so ask for fewer"
            )

    def _test_masks(self, rows: LabelRows, source: np.random.Generator) -> Iterator[np.ndarray]:
        """Deal the rows like cards, so that any run of their order is shared evenly too."""
        n_splits, n_rows = int(self.n_splits), rows.n_rows
        order = stratified_order(rows, n_splits, source) if self._is_stratified else source.permutation(n_rows)
        fold_of = np.empty(n_rows, dtype=np.int64)
        fold_of[order] = np.arange(n_rows) % n_splits
        if self._is_balanced:
            fold_of = balance(rows, fold_of, source)
        return (fold_of == fold for fold in range(n_splits))


class _RepeatedKFold(_KFold):
    def __init__(self, n_splits: int = 5, n_repeats: int = 2, *, random_state: RandomState = None) -> None:
        self.n_repeats = n_repeats
        super().__init__(n_splits, random_state=random_state)


class StratifiedRandomKFold(_KFold):
    """Stratified random folds (Charte et al., Algorithm 1).

    Rows are sorted by the product of their labels' frequencies and cut into `n_splits` strata. Each stratum is
    shuffled once and dealt into the folds.

    Raises:
        ValueError: if `n_splits` is below 2, or `random_state` is not None, a seed or a NumPy generator.
    """

    _is_stratified = True


class BalancedKFold(_KFold):
    """Folds of even size, in which each label has nearly the share that it has in the whole.

    Rows are swapped between folds to leave few fold-label pairs without a positive row, and then to lower the
    label-distribution error: see `fold_report`.

    Raises:
        ValueError: if `n_splits` is below 2, or `random_state` is not None, a seed or a NumPy generator.
    """

    _is_balanced = True


class RepeatedStratifiedRandomKFold(_RepeatedKFold, StratifiedRandomKFold):
    """`StratifiedRandomKFold`, `n_repeats` times over with new folds. The default is 2 x 5."""


class RepeatedBalancedKFold(_RepeatedKFold, BalancedKFold):
    """`BalancedKFold`, `n_repeats` times over with new folds. The default is 2 x 5."""


class RepeatedRandomKFold(_RepeatedKFold):
    """Plain random folds, with the same checks and seeds as the others: their baseline."""
