"""The model of one label."""

from typing import Any

import numpy as np

from .._common.checks import LABEL_DTYPE
from ._calibration import Sigmoid


class ConstantLabel:
    """Stands for a label that is the same on every training row, which most estimators refuse to fit."""

    def __init__(self, value: int) -> None:
        self.value = value

    def predict(self, X: Any) -> np.ndarray:
        return np.full(X.shape[0], self.value, dtype=LABEL_DTYPE)

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.tile([1.0 - self.value, self.value], (X.shape[0], 1))

    def __repr__(self) -> str:
        return f"ConstantLabel({self.value})"


def fit_label(estimator: Any, X: Any, y: np.ndarray) -> Any:
    if y.min() == y.max():
        return ConstantLabel(int(y[0]))
    estimator.fit(X, y)
    return estimator


def gives_scores(estimator: Any) -> bool:
    return hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")


def needs_sigmoid(model: Any) -> bool:
    return not hasattr(model, "predict_proba") and hasattr(model, "decision_function")


def predict_label(model: Any, X: Any) -> np.ndarray:
    predicted = np.ravel(model.predict(X))
    if (wrong := (predicted != 0) & (predicted != 1)).any():
        raise ValueError(f"{type(model).__name__} predicted {predicted[wrong][0]}: estimator must be a classifier")
    return predicted.astype(LABEL_DTYPE)


def label_probability(model: Any, sigmoid: Sigmoid | None, X: Any) -> np.ndarray:
    """Return P(label) for each row. A model with neither probabilities nor margins gives its vote."""
    if sigmoid is not None:
        return sigmoid(np.ravel(model.decision_function(X)).astype(np.float64))
    if hasattr(model, "predict_proba"):
        return np.clip(np.asarray(model.predict_proba(X), dtype=np.float64)[:, 1], 0, 1)
    return predict_label(model, X).astype(np.float64)
