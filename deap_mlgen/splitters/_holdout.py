"""One training part and one test part, of exactly the size asked for."""

import math
from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np

from .._common.checks import check_choice, check_integer
from ..measures import LabelRows
from ._balance import balance
from ._base import RandomState, Splitter
from ._strata import stratified_order

METHODS = ("balanced", "stratified", "random")
_N_STRATA = 10


class StratifiedHoldout(Splitter):
    """A training part and a test part with the labels' shares of the whole.

    `test_size` is a number of rows, or a share of them, which is rounded up to a whole row. `method` is "balanced"
    (the swaps of `BalancedKFold`), "stratified" (ten of Charte's strata) or, for comparison, "random".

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

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of splits: one for each repeat."""
        return int(self.n_repeats)

    def _check(self, n_rows: int | None = None) -> None:
        size: Any = self.test_size
        is_count = isinstance(size, Integral) and not isinstance(size, bool) and int(size) >= 1
        if not is_count and not (isinstance(size, float | np.floating) and 0 < size < 1):
            raise ValueError(f"test_size must be a share above 0 and below 1, or a whole number of rows, got {size!r}")
        check_integer("n_repeats", self.n_repeats, 1)
        check_choice("method", self.method, METHODS)
        self._check_seed()
        if n_rows is not None and self._n_test(n_rows) >= n_rows:
            raise ValueError(f"test_size {size} leaves none of the {n_rows} rows for training; ask for a smaller one")

    def _n_test(self, n_rows: int) -> int:
        if isinstance(self.test_size, Integral):
            return int(self.test_size)
        # In floats 0.07 * 100 is above 7, and must not become 8. Through text, a float32 is the share that was typed.
        return math.ceil(float(str(self.test_size)) * n_rows * (1 - 1e-13))

    def _test_masks(self, rows: LabelRows, source: np.random.Generator) -> Iterator[np.ndarray]:
        n_rows, n_test = rows.n_rows, self._n_test(rows.n_rows)
        order = stratified_order(rows, _N_STRATA, source) if self.method == "stratified" else source.permutation(n_rows)
        # Even steps from a random start: every stratum gives its share, and every row has the same chance.
        part_of = np.zeros(n_rows, dtype=np.int64)
        part_of[order[(np.arange(n_test) * n_rows + source.integers(n_rows)) // n_test]] = 1
        yield (balance(rows, part_of, source) if self.method == "balanced" else part_of) == 1
