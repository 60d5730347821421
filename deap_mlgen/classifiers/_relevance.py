"""Binary relevance."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils.metaestimators import available_if
from sklearn.utils.parallel import Parallel, delayed

from ._base import Floats, Inputs, Labels, MultilabelClassifier
from ._binary import Sigmoid, calibrate, fit_label, gives_scores, label_probability, needs_sigmoid, predict_label


class BinaryRelevance(MultilabelClassifier):
    """One copy of a binary classifier for each label. A label that is constant in training is predicted as that.

    Args:
        estimator: any binary classifier.
        n_jobs: how many labels are fitted at once, as in scikit-learn.

    Attributes:
        estimators_: the fitted copies, in the order of the labels.
    """

    _keeps_frames = True

    def __init__(self, estimator: BaseEstimator, *, n_jobs: int | None = None) -> None:
        self.estimator = estimator
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to the inputs `X` and the 0/1 matrix `y`."""
        inputs, Y = self._check_fit(X, y)
        self.estimators_ = Parallel(self.n_jobs)(
            delayed(fit_label)(clone(self.estimator, safe=False), inputs, np.ascontiguousarray(column))
            for column in Y.T
        )
        self._sigmoids = _Sigmoids(self.estimators_, inputs, Y)
        return self

    def predict(self, X: ArrayLike) -> Labels:
        """Return each estimator's own prediction, which for calibrated margins is not the probability cut at 0.5."""
        inputs = self._check_predict(X)
        return np.column_stack([predict_label(model, inputs) for model in self.estimators_]).astype(self._label_dtype)

    @available_if(lambda self: gives_scores(self.estimator))
    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return P(label), a column for each label. The first call calibrates an estimator that gives only margins."""
        inputs = self._check_predict(X)
        pairs = zip(self.estimators_, self._sigmoids.get(), strict=True)
        return np.column_stack([label_probability(model, sigmoid, inputs) for model, sigmoid in pairs])


class _Sigmoids:
    """Calibration costs five more fits for each label, so it waits, with a copy of the rows, until it is wanted."""

    def __init__(self, models: list[BaseEstimator], X: Inputs, Y: Labels) -> None:
        self._models = models
        self._rows = (X.copy(), Y.copy()) if any(map(needs_sigmoid, models)) else None
        self._sigmoids: list[Sigmoid | None] = [None] * len(models)

    def get(self) -> list[Sigmoid | None]:
        rows = self._rows  # another thread may drop them meanwhile
        if rows is not None:
            X, Y = rows
            self._sigmoids = [calibrate(model, X, y) for model, y in zip(self._models, Y.T, strict=True)]
            self._rows = None
        return self._sigmoids
