"""What the splitters share: scikit-learn's protocol, the checks and the seeds."""

import warnings
from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.model_selection import BaseCrossValidator

from .._common.random import RandomState, Stream, resolve_seed, stream
from ..measures import LabelRows, label_matrix, label_rows

Split = tuple[np.ndarray, np.ndarray]


class Splitter(BaseCrossValidator, BaseEstimator):
    """A splitter of multilabel data. `BaseEstimator` lends it `get_params`, `set_params` and so `clone`."""

    n_repeats: int = 1
    random_state: RandomState

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """Return an iterator of (training rows, test rows), each in ascending order.

        `y` is the label matrix: dense, sparse or a pandas frame. Of `X` only the number of rows is read.

        Raises:
            ValueError: if `y` is not a matrix of 0 and 1 with a row for each of `X`, or has too few rows.
        """
        name = type(self).__name__
        if y is None:
            raise ValueError(f"{name} splits by the labels, so it needs them: call split(X, y), got y=None")
        if groups is not None:
            warnings.warn(f"{name} ignores groups: one group's rows may be in both parts of a split", stacklevel=2)
        rows = label_rows(label_matrix(y, "y"))
        if X is not None and (n_rows := X.shape[0] if hasattr(X, "shape") else len(X)) != rows.n_rows:
            raise ValueError(f"X and y must have the same number of rows, got {n_rows} and {rows.n_rows}")
        self._check(rows.n_rows)
        return self._splits(rows, resolve_seed(self.random_state))

    def _splits(self, rows: LabelRows, seed: int) -> Iterator[Split]:
        for repeat in range(self.n_repeats):
            for tested in self._test_masks(rows, stream(seed, Stream.FOLDS, repeat)):
                yield np.flatnonzero(~tested), np.flatnonzero(tested)

    def _check_seed(self) -> None:
        if not isinstance(self.random_state, np.random.Generator | np.random.RandomState):  # a check must not draw
            resolve_seed(self.random_state)

    @abstractmethod
    def _check(self, n_rows: int | None = None) -> None:
        """Check the settings, and that they suit the rows if those are known."""

    @abstractmethod
    def _test_masks(self, rows: LabelRows, source: np.random.Generator) -> Iterator[np.ndarray]:
        """Yield, for each split of one repeat, whether each row is tested."""
