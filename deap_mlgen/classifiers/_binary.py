"""The model of one label."""

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier

from .._common.checks import LABEL_DTYPE
from ._base import Floats, Inputs, Labels
from ._calibration import Sigmoid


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
