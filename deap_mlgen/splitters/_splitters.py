"""The splitters. Each deals the rows, or their groups, into parts, and the balanced ones then swap them."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_consistent_length

from .._common.checks import check_choice, check_integer
from .._common.random import RandomState, resolve_seed, stream
from ..measures import label_counts, label_matrix, label_rows, reduce_rows
from ._balance import balance
from ._groups import deal_groups, number_groups

METHODS = ("balanced", "stratified", "random")
_HOLDOUT_STRATA = 10
_STREAM = 8  # a stored experiment goes on with the folds that it began with
_LOG_UNIT = 2**36


class Splitter(BaseCrossValidator, BaseEstimator):
    """A splitter of multilabel data. `BaseEstimator` lends it `get_params`, `set_params` and so `clone`."""

    __metadata_request__split = {"groups": True}  # noqa: RUF012
    method: str
    n_splits = 1  # in each repeat; they test the first parts
    n_repeats = 1
    random_state: RandomState

    def split(
        self, X: Any, y: Any = None, groups: ArrayLike | None = None
    ) -> Iterator[tuple[NDArray[np.int64], NDArray[np.int64]]]:
        """Return an iterator of (training rows, test rows), each in ascending order.

        `y` is the label matrix: dense, sparse or a pandas frame. Of `X` only the number of rows is read. Rows with the
        same value in `groups` stay together, and the parts then have their sizes only as nearly as the groups allow.

        Raises:
            ValueError: if `y` is not a matrix of 0 and 1 with a row for each of `X`, if there are too few rows or
                groups, or if Charte's method is given groups.
        """
        if y is None:
            raise ValueError("this splitter goes by the labels, so it needs them: call split(X, y), got y=None")
        if groups is not None and self.method == "stratified":
            raise ValueError("Charte's stratified method cannot keep groups together; use the balanced method")
        rows = label_rows(label_matrix(y, "y"))
        check_consistent_length(X, y)
        self._check()
        seed = resolve_seed(self.random_state)
        repeats = [self._parts(rows, groups, stream(seed, _STREAM, repeat)) for repeat in range(self.n_repeats)]
        tested = (part_of == part for part_of in repeats for part in range(self.n_splits))
        return ((np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in tested)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of splits, over all repeats."""
        return int(self.n_splits * self.n_repeats)

    def _parts(self, rows: csr_array, groups: ArrayLike | None, source: np.random.Generator) -> NDArray[np.int64]:
        """Return each row's part in one repeat."""
        part_of = self._deal(rows, source)
        unit_of = number_groups(groups, len(part_of))
        sizes = np.bincount(part_of)
        if groups is not None:
            part_of = deal_groups(np.bincount(unit_of), sizes, source)
        if self.method == "balanced":
            part_of = balance(rows, unit_of, part_of, sizes, source)
        return part_of[unit_of]

    def _order(self, rows: csr_array, n_strata: int, source: np.random.Generator) -> NDArray[np.int64]:
        if self.method == "stratified":
            return _stratified_order(rows, n_strata, source)
        return source.permutation(rows.shape[0])

    def _check(self) -> None:
        """Check the settings, which `set_params` may have changed."""
        check_integer("n_repeats", self.n_repeats, 1)
        if not isinstance(self.random_state, np.random.Generator | np.random.RandomState):  # a check must not draw
            resolve_seed(self.random_state)

    @abstractmethod
    def _deal(self, rows: csr_array, source: np.random.Generator) -> NDArray[np.int64]:
        """Return a part for each row, so that the parts have their exact sizes."""


class _KFold(Splitter):
    def __init__(self, n_splits: int = 10, *, random_state: RandomState = None) -> None:
        self.n_splits = n_splits
        self.random_state = random_state
        self._check()

    def _check(self) -> None:
        check_integer("n_splits", self.n_splits, 2)
        super()._check()

    def _deal(self, rows: csr_array, source: np.random.Generator) -> NDArray[np.int64]:
        if self.n_splits > rows.shape[0]:
            raise ValueError(f"n_splits is {self.n_splits}, more folds than rows ({rows.shape[0]}); ask for fewer")
        # Like cards, so that any run of their order is shared evenly too.
        return np.argsort(self._order(rows, self.n_splits, source)) % int(self.n_splits)


class _RepeatedKFold(_KFold):
    def __init__(self, n_splits: int = 5, n_repeats: int = 2, *, random_state: RandomState = None) -> None:
        self.n_repeats = n_repeats
        super().__init__(n_splits, random_state=random_state)


class StratifiedRandomKFold(_KFold):
    """Stratified random folds (Charte et al., Algorithm 1). They cannot keep groups together.

    Rows are sorted by the product of their labels' frequencies and cut into `n_splits` strata. Each stratum is
    shuffled once and dealt into the folds.

    Raises:
        ValueError: if `n_splits` is below 2, or `random_state` is not None, a seed or a NumPy generator.
    """

    method = "stratified"


class BalancedKFold(_KFold):
    """Folds of even size, in which each label has nearly the share that it has in the whole.

    Rows, or whole groups, are swapped between folds to leave few fold-label pairs without a positive row, and then to
    lower the label-distribution error: see `fold_report`.

    Raises:
        ValueError: if `n_splits` is below 2, or `random_state` is not None, a seed or a NumPy generator.
    """

    method = "balanced"


class RepeatedStratifiedRandomKFold(_RepeatedKFold, StratifiedRandomKFold):
    """`StratifiedRandomKFold`, `n_repeats` times over with new folds. The default is 2 x 5."""


class RepeatedBalancedKFold(_RepeatedKFold, BalancedKFold):
    """`BalancedKFold`, `n_repeats` times over with new folds. The default is 2 x 5."""


class RepeatedRandomKFold(_RepeatedKFold):
    """Plain random folds, with the same checks and seeds as the others: their baseline."""

    method = "random"


class StratifiedHoldout(Splitter):
    """A training part and a test part with the labels' shares of the whole.

    `test_size` is a number of rows, or a share of them, which is rounded up to a whole row. `method` is "balanced"
    (the swaps of `BalancedKFold`), "stratified" (ten of Charte's strata) or, for comparison, "random". The smaller
    part is not made to hold a label unless it expects half a row of it, or it would fill up with rare labels.

    Raises:
        ValueError: if a setting is out of range; from `split`, if no row is left for training.
    """

    def __init__(
        self, test_size: float = 0.25, *, n_repeats: int = 1, method: str = "balanced", random_state: RandomState = None
    ) -> None:
        self.test_size = test_size
        self.n_repeats = n_repeats
        self.method = method
        self.random_state = random_state
        self._check()

    def _check(self) -> None:
        if not (isinstance(self.test_size, Real) and 0 < self.test_size < 1):
            check_integer("unless it is a share above 0 and below 1, test_size", self.test_size, 1)
        check_choice("method", self.method, METHODS)
        super()._check()

    def _deal(self, rows: csr_array, source: np.random.Generator) -> NDArray[np.int64]:
        size = self.test_size
        n_rows = rows.shape[0]
        # In floats 0.07 * 100 is above 7, and must not become 8. Through text, a float32 is the share that was typed.
        n_test = int(size) if size >= 1 else math.ceil(float(str(size)) * n_rows * (1 - 1e-13))
        if n_test >= n_rows:
            raise ValueError(f"test_size {size} leaves none of the {n_rows} rows for training; ask for a smaller one")
        order = self._order(rows, _HOLDOUT_STRATA, source)
        part_of = np.ones(n_rows, dtype=np.int64)
        # Even steps from a random start: every stratum gives its share, and every row has the same chance.
        part_of[order[(np.arange(n_test) * n_rows + source.integers(n_rows)) // n_test]] = 0
        return part_of


_KFOLDS = {kind.method: kind for kind in (RepeatedBalancedKFold, RepeatedStratifiedRandomKFold, RepeatedRandomKFold)}


def make_splitter(
    method: str = "balanced",
    *,
    n_splits: int | None = None,
    n_repeats: int = 1,
    test_size: float | None = None,
    random_state: RandomState = None,
) -> Splitter:
    """Return a hold-out if `test_size` is given, and otherwise `n_splits` folds (10 by default).

    Splits come repeat by repeat. The first repeat's folds are those of the plain splitter with the same seed.
    """
    check_choice("method", method, METHODS)
    if test_size is None:
        return _KFOLDS[method](10 if n_splits is None else n_splits, n_repeats, random_state=random_state)
    if n_splits is not None:
        raise ValueError("give n_splits for folds or test_size for a hold-out, not both")
    return StratifiedHoldout(test_size, n_repeats=n_repeats, method=method, random_state=random_state)


def _stratified_order(rows: csr_array, n_strata: int, source: np.random.Generator) -> NDArray[np.int64]:
    """Charte et al., Algorithm 1: the rows stratum by stratum, from the lightest (lines 5 to 9), each one shuffled."""
    log_frequencies = np.array([_whole_log(count) for count in label_counts(rows)]) - _whole_log(rows.shape[0])
    log_weights = reduce_rows(rows, np.add, log_frequencies, unlabeled=np.iinfo(int).min)  # line 3
    strata = np.array_split(np.argsort(log_weights, kind="stable"), n_strata)
    return np.concatenate([source.permutation(stratum) for stratum in strata])


def _whole_log(number: int) -> int:
    """Add up the prime factors' rounded logarithms. Equal products, such as 2 * 6 and 3 * 4, then tie exactly."""
    for factor in range(2, math.isqrt(number) + 1):
        if number % factor == 0:
            return _whole_log(factor) + _whole_log(number // factor)
    return round(math.log(number or 1) * _LOG_UNIT)
