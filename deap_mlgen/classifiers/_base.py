"""What the classifiers share: their checks, their tags, and seeds for the estimators inside them."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import InputTags, Tags, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .._common.checks import LABEL_DTYPE, check_labels
from .._common.matrices import Floats as Floats

Labels = NDArray[np.int32]
Inputs: TypeAlias = Floats | sparse.csr_array
_PASSING_ON = {"GridSearchCV", "RandomizedSearchCV", "MultiOutputClassifier", "OneVsRestClassifier"}


class MultilabelClassifier(ClassifierMixin, BaseEstimator):
    """Takes sparse and missing inputs where its `estimator` does. One with no `estimator` takes sparse ones."""

    _keeps_frames = False  # whether a data frame reaches the estimator as it is, for one that picks columns by name

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.single_output = False
        tags.target_tags.multi_output = True
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.multi_label = True
        inner = input_tags(self.estimator) if hasattr(self, "estimator") else InputTags(sparse=True)
        tags.input_tags.sparse = inner.sparse
        tags.input_tags.allow_nan = inner.allow_nan
        tags.input_tags.positive_only = inner.positive_only
        return tags

    def _check_fit(self, X: ArrayLike, Y: ArrayLike) -> tuple[Inputs, Labels]:
        """Return `X` as an array or CSR and `Y` as an array of 0 and 1, and record their widths."""
        if Y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        if hasattr(self, "estimator"):
            check_estimator("estimator", self.estimator)
        inputs = self._check_inputs(X, reset=True)
        labels = check_labels("Y", Y)
        n_rows, self.n_labels_ = labels.shape
        if inputs.shape[0] != n_rows:
            raise ValueError(f"X and Y must have the same number of rows, got {inputs.shape[0]} and {n_rows}")
        if not self.n_labels_:
            raise ValueError(f"Y must have at least one label, got the shape {labels.shape}")
        self._label_dtype = labels.dtype  # predictions come back in it
        self.classes_ = np.tile([0, 1], (self.n_labels_, 1))  # what scikit-learn's scorers read as multilabel
        return inputs, labels.astype(LABEL_DTYPE, copy=False)

    def _check_predict(self, X: ArrayLike) -> Inputs:
        check_is_fitted(self)
        return self._check_inputs(X, reset=False)

    def _check_inputs(self, X: Any, *, reset: bool) -> Any:
        if self._keeps_frames and hasattr(X, "select_dtypes") and len(X):
            validate_data(self, X, reset=reset, skip_check_array=True)
            if not get_tags(self).input_tags.allow_nan and not isinstance(self.estimator, Pipeline):
                refuse_missing(X.select_dtypes("number").to_numpy(float), type(self.estimator).__name__)
            return X
        X = validate_data(self, X, reset=reset, accept_sparse="csr", ensure_all_finite="allow-nan")
        if sparse.issparse(X) and X.indices.dtype != np.int32:
            X = sparse.csr_matrix((X.data, X.indices, X.indptr), shape=X.shape)  # narrows them, for trees and SVMs
        if not get_tags(self).input_tags.allow_nan:
            refuse_missing(X, type(getattr(self, "estimator", self)).__name__)
        return X


def check_estimator(name: str, estimator: BaseEstimator) -> None:
    if isinstance(estimator, type):
        raise ValueError(f"{name} must be an instance, got the class: write {estimator.__name__}()")
    if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
        raise ValueError(f"{name} must have the methods fit and predict, got {estimator!r}")


def input_tags(estimator: BaseEstimator) -> InputTags:
    """Return what inputs the estimator takes. One that does not say takes dense ones with nothing missing."""
    if isinstance(estimator, Pipeline):
        # A pipeline's own tags never allow NaN. It does if every step does, up to one that fills the gaps.
        tags = get_tags(estimator).input_tags
        steps = [step for _, step in estimator.steps if hasattr(step, "fit")]
        tags.positive_only = bool(steps) and input_tags(steps[0]).positive_only
        for step in steps:
            tags.allow_nan = input_tags(step).allow_nan
            if not tags.allow_nan or hasattr(step, "missing_values"):
                break
        return tags
    try:
        tags = get_tags(estimator).input_tags
    except (AttributeError, TypeError):
        return InputTags()
    # Searches and scikit-learn's own multilabel wrappers pass their inputs on, but not their estimator's tag.
    if type(estimator).__name__ in _PASSING_ON and not tags.allow_nan:
        tags.allow_nan = input_tags(estimator.estimator).allow_nan
    return tags


def count_missing(X: Inputs) -> int:
    values = np.asarray(X.data if sparse.issparse(X) else X)
    return int(np.isnan(values).sum()) if values.dtype.kind == "f" else 0


def refuse_missing(X: Inputs, learner: str) -> None:
    count = count_missing(X)
    if count:
        raise ValueError(
            f"X has {count:,} missing (NaN) value{'s' * (count > 1)}, which {learner} does not support: fill them in "
            "first, as make_pipeline(SimpleImputer(), ...) does and as holdout and cross_validate do by default, or "
            "use a learner that supports them, such as a decision tree"
        )


def settle_ties(probabilities: Floats) -> Floats:
    """Make 0.5 of what only rounding keeps from it, such as the mean of 0.2, 0.4 and 0.9."""
    return np.where(np.abs(probabilities - 0.5) < 1e-14, 0.5, probabilities)


def seeded_clone(estimator: BaseEstimator, source: np.random.Generator) -> BaseEstimator:
    """Return an unfitted copy in which every `random_state` that was None has a seed. The user's own seeds stay."""
    copy = clone(estimator, safe=False)
    if hasattr(copy, "get_params"):
        unseeded = sorted(
            name
            for name, value in copy.get_params().items()
            if name.split("__")[-1] == "random_state" and value is None
        )
        if unseeded:
            copy.set_params(**{name: int(source.integers(2**31)) for name in unseeded})
    return copy
