"""Probabilities for an estimator that gives only margins."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import StratifiedKFold

from ._base import Floats, Inputs, Labels
from ._sigmoid_kernel import fit_sigmoid

_N_FOLDS = 5  # as in LibSVM


class Sigmoid(NamedTuple):
    slope: float
    offset: float

    def __call__(self, margins: Floats) -> Floats:
        return expit(self.slope * margins + self.offset)


def calibration_folds(y: Labels) -> NDArray[np.int64]:
    """Return each row's fold. A class of one row cannot be both held out and learned, and then every fold is -1."""
    n_folds = min(_N_FOLDS, int(y.sum()), int(len(y) - y.sum()))
    folds = np.full(len(y), -1)
    if n_folds > 1:
        # Shuffled, since in a file that is sorted by its labels, blocks of rows are not alike.
        for fold, (_, held) in enumerate(StratifiedKFold(n_folds, shuffle=True, random_state=0).split(y, y)):
            folds[held] = fold
    return folds


def sigmoid_of(margins: Floats, y: Labels, *, intercept: bool = True) -> Sigmoid:
    return Sigmoid(*fit_sigmoid(np.ascontiguousarray(margins, np.float64), np.ascontiguousarray(y), intercept))


def calibrate(fitted: BaseEstimator, X: Inputs, y: Labels, *, intercept: bool = True) -> Sigmoid:
    """Fit Platt's sigmoid to the margins that copies of the estimator give to rows they were not fitted on.

    With no folds, the training margins serve.
    """
    folds = calibration_folds(y)
    n_folds = folds.max() + 1
    margins = np.empty(len(y)) if n_folds else np.ravel(fitted.decision_function(X))
    for fold in range(n_folds):
        held = folds == fold
        copy = clone(fitted, safe=False)
        copy.fit(X[~held], y[~held])
        margins[held] = np.ravel(copy.decision_function(X[held]))
    return sigmoid_of(margins, y, intercept=intercept)
