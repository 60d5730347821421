"""The model of one label, and probabilities for one that gives only margins."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import StratifiedKFold

from .._common.checks import LABEL_DTYPE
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


def calibrate(fitted: BaseEstimator, X: Inputs, y: Labels, *, intercept: bool = True) -> Sigmoid | None:
    """Fit Platt's sigmoid, if one is needed, to the margins that copies of the estimator give to held-out rows.

    With no folds, the training margins serve.
    """
    if not needs_sigmoid(fitted):
        return None
    folds = calibration_folds(y)
    n_folds = folds.max() + 1
    margins = np.empty(len(y)) if n_folds else np.ravel(fitted.decision_function(X))
    for fold in range(n_folds):
        held = folds == fold
        copy = clone(fitted, safe=False)
        copy.fit(X[~held], y[~held])
        margins[held] = np.ravel(copy.decision_function(X[held]))
    return sigmoid_of(margins, y, intercept=intercept)


def fit_label(estimator: BaseEstimator, X: Inputs, y: Labels) -> BaseEstimator:
    if y.min() == y.max():  # which most estimators refuse
        return DummyClassifier(strategy="constant", constant=int(y[0])).fit([[0], [0]], [0, 1])
    estimator.fit(X, y)
    return estimator


def gives_scores(estimator: BaseEstimator) -> bool:
    return hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")


def needs_sigmoid(model: BaseEstimator) -> bool:
    return not hasattr(model, "predict_proba") and hasattr(model, "decision_function")


def predict_label(model: BaseEstimator, X: Inputs) -> Labels:
    predicted = np.ravel(model.predict(X))
    wrong = (predicted != 0) & (predicted != 1)
    if wrong.any():
        raise ValueError(f"{type(model).__name__} predicted {predicted[wrong][0]}: estimator must be a classifier")
    return predicted.astype(LABEL_DTYPE)


def label_probability(model: BaseEstimator, sigmoid: Sigmoid | None, X: Inputs) -> Floats:
    """Return P(label) for each row. A model with neither probabilities nor margins gives its vote."""
    if sigmoid is not None:
        return sigmoid(np.ravel(model.decision_function(X)).astype(np.float64))
    if hasattr(model, "predict_proba"):
        return np.clip(np.asarray(model.predict_proba(X), dtype=np.float64)[:, 1], 0, 1)
    return predict_label(model, X).astype(np.float64)
