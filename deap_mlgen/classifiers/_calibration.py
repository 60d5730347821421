"""Probabilities for an estimator that gives only margins."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.base import clone

from ._sigmoid_kernel import fit_sigmoid

_N_FOLDS = 5  # as in LibSVM


class Sigmoid(NamedTuple):
    slope: float
    offset: float

    def __call__(self, margins: np.ndarray) -> np.ndarray:
        return expit(self.slope * margins + self.offset)


def calibration_folds(y: np.ndarray) -> tuple[np.ndarray, int]:
    """Return each row's fold, and their number: those of `StratifiedKFold(shuffle=True, random_state=0)`, made faster.

    A class of one row cannot be both held out and learned. Then there are no folds, and the training margins serve.
    """
    n_folds = min(_N_FOLDS, int(y.sum()), int(len(y) - y.sum()))
    folds = np.zeros(len(y), dtype=np.int64)
    if n_folds < 2:
        return folds, 0
    first = y == y[0]
    dealt, n_first = np.arange(len(y)) % n_folds, np.count_nonzero(first)
    source = np.random.RandomState(0)  # in a file that is sorted by its labels, blocks of rows are not alike
    folds[first] = source.permutation(np.sort(dealt[:n_first]))
    folds[~first] = source.permutation(np.sort(dealt[n_first:]))
    return folds, n_folds


def sigmoid_of(margins: np.ndarray, y: np.ndarray, *, intercept: bool = True) -> Sigmoid:
    return Sigmoid(*fit_sigmoid(np.ascontiguousarray(margins, np.float64), np.ascontiguousarray(y), intercept))


def calibrate(fitted: Any, X: Any, y: np.ndarray, *, intercept: bool = True) -> Sigmoid:
    """Fit Platt's sigmoid to the margins that copies of the estimator give to rows they were not fitted on."""
    folds, n_folds = calibration_folds(y)
    margins = np.empty(len(y)) if n_folds else np.ravel(fitted.decision_function(X))
    for fold in range(n_folds):
        held, copy = folds == fold, clone(fitted, safe=False)
        copy.fit(X[~held], y[~held])
        margins[held] = np.ravel(copy.decision_function(X[held]))
    return sigmoid_of(margins, y, intercept=intercept)
