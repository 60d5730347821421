"""The label powerset transformation."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier
from sklearn.utils.metaestimators import available_if

from .._common.checks import row_chunks
from ._base import Floats, Inputs, Labels, MultilabelClassifier
from ._staged_tree import StagedTree, needs_stages

_CHUNK_CELLS = 1 << 23


class LabelPowerset(MultilabelClassifier):
    """Treats each set of labels seen in training as one class of a multiclass `estimator`.

    `predict` gives the labelset that the estimator chooses. `predict_proba` adds up the probabilities of the labelsets
    that hold each label, so cutting it at 0.5 can give another answer.

    A `DecisionTreeClassifier` that could need over 256 MB is grown in stages, by the same rule for splits, unless it
    has class weights or a setting that looks at the whole tree, such as `max_leaf_nodes` or `ccp_alpha`.

    Attributes:
        labelsets_: a row of 0 and 1 for each class, in sorted order.
        estimator_: the fitted model, whose classes number the rows of `labelsets_`.
    """

    def __init__(self, estimator: BaseEstimator) -> None:
        self.estimator = estimator

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from the inputs `X` and the matrix of labels `y`."""
        inputs, Y = self._check_fit(X, y)
        _, firsts, classes = np.unique(np.packbits(Y, axis=1), axis=0, return_index=True, return_inverse=True)
        if len(firsts) == 1:
            model = DummyClassifier()  # many estimators refuse a single class
        elif needs_stages(self.estimator, len(Y), len(firsts)):
            model = StagedTree(self.estimator)
        else:
            model = clone(self.estimator, safe=False)
        with warnings.catch_warnings():
            # scikit-learn suspects a regression target when most rows have a class of their own.
            warnings.filterwarnings("ignore", "The number of unique classes", UserWarning)
            model.fit(inputs, classes.ravel())
        self.estimator_ = model
        self.labelsets_ = Y[firsts].astype(np.int8)
        return self

    def predict(self, X: ArrayLike) -> Labels:
        """Return a matrix of 0 and 1, each of whose rows occurred in training."""
        inputs = self._check_predict(X)
        classes = np.concatenate([np.ravel(self.estimator_.predict(inputs[rows])) for rows in self._chunks(inputs)])
        if classes.dtype.kind not in "iu":
            raise ValueError(f"estimator must be a classifier, but {self.estimator!r} predicted {classes.dtype} values")
        return self.labelsets_[classes].astype(self._label_dtype)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return each label's probability, with a column for each label."""
        inputs = self._check_predict(X)
        labelsets = sparse.csr_array(self.labelsets_[getattr(self.estimator_, "classes_", slice(None))])
        probabilities = np.empty((inputs.shape[0], self.n_labels_))
        for rows in self._chunks(inputs):
            probabilities[rows] = self.estimator_.predict_proba(inputs[rows]) @ labelsets
        # The classes' probabilities add up to 1 only roughly.
        probabilities[:, self.labelsets_.all(axis=0)] = 1
        return np.clip(probabilities, 0, 1, out=probabilities)

    def _chunks(self, X: Inputs) -> list[slice]:
        """Most estimators score every class for every row, even to predict."""
        return row_chunks(X.shape[0], len(self.labelsets_), _CHUNK_CELLS)
