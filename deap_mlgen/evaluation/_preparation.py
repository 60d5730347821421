"""Imputation, encoding and scaling of the inputs, learned from training rows alone."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import InputTags
from sklearn.utils.sparsefuncs import mean_variance_axis, min_max_axis

from .._common.checks import as_matrix
from .._common.matrices import column_of
from ..classifiers import count_missing
from ..datasets import Dataset

Inputs: TypeAlias = NDArray[np.float64] | sparse.csr_matrix
MAX_DENSE_BYTES = 4 * 10**9
_MOST_DENSE_INDICATORS = 20_000_000


class Preparation:
    """Turns a dataset's inputs into what a learner with the given tags takes.

    An input with more than two categories becomes 0/1 columns, which come last. The others stay one column each,
    which is 0 if it never varied in training, and is cut off at 0 for a learner that refuses negative inputs.
    """

    def __init__(self, train: Dataset, tags: InputTags) -> None:
        self._tags = tags
        self._sparse = sparse.issparse(train.X)
        sizes = np.array([len(train.categories.get(name, ())) for name in train.feature_names])
        self._plain = np.flatnonzero(sizes <= 2)
        self._encoders = {
            column: _encoder(codes_of(train.X, column), sizes[column], tags.allow_nan)
            for column in np.flatnonzero(sizes > 2).tolist()
        }
        n_indicators = sum(encoder.shape[1] for encoder in self._encoders.values())
        self._width = len(self._plain) + n_indicators
        if not self._width:
            raise ValueError("there is no input to learn from: none is numeric or has a value on two training rows")
        self._dense = not tags.sparse or (not self._sparse and train.n_samples * n_indicators <= _MOST_DENSE_INDICATORS)
        low, high, mean = np.nan_to_num(_summarise(train.X))[:, self._plain]
        self._fills = np.where(sizes[self._plain], mean.round(), mean)  # of two codes, the commoner
        # Generated inputs lie in the unit cube, and the learners of Luaces et al. take them as they are. Sparse ones
        # are not shifted, which keeps their zeros and changes no distance.
        varies = high > low
        scales = ((low < 0) | (high > 1))[varies].any()
        self._low = low if scales and not self._sparse else np.zeros_like(low)
        self._range = np.where(varies, high - low if scales else 1, np.inf)  # what never varied has no scale

    def transform(self, X: Inputs) -> Inputs:
        plain = self._scaled(X[:, self._plain])
        indicators = [encoder[codes_of(X, column)] for column, encoder in self._encoders.items()]
        # The learners that take NaN take it only in dense matrices.
        if not self._dense and not (self._tags.allow_nan and count_missing(X)):
            return sparse.hstack([sparse.csr_matrix(plain), *indicators], format="csr")
        needed = 8 * X.shape[0] * self._width
        if needed > MAX_DENSE_BYTES:
            raise ValueError(
                f"the learner needs dense inputs, which would take {needed // 10**6:,} MB; the limit is "
                f"{MAX_DENSE_BYTES // 10**6:,} MB: use a learner that takes sparse inputs, with none missing"
            )
        return np.hstack([as_matrix("X", part) for part in (plain, *indicators)])

    def _scaled(self, plain: Inputs) -> Inputs:
        """Impute and scale in place, stored as the training rows were."""
        if self._sparse:
            plain = sparse.csr_matrix(plain)
            values = plain.data
            columns = plain.indices
        else:
            values = plain = as_matrix("X", plain)
            columns = slice(None)
        if not self._tags.allow_nan:
            np.copyto(values, self._fills[columns], where=np.isnan(values))
        values -= self._low[columns]
        values /= self._range[columns]
        if self._tags.positive_only:
            np.maximum(values, 0, out=values)
        return plain


def codes_of(X: Inputs, column: int) -> NDArray[np.int64]:
    """Return a text input's codes, with -1 where it is missing."""
    return np.nan_to_num(column_of(X, column), nan=-1).astype(int)


def _encoder(codes: NDArray[np.int64], n_codes: int, allow_nan: bool) -> sparse.csr_matrix:
    """Return each code's row of 0/1 columns, and last the row for a missing value.

    A value on at least two training rows gets a column; of only two values, the second does. The list of categories
    may hold values of test rows, so only the training rows' counts decide.
    """
    counts = np.bincount(codes[codes >= 0], minlength=n_codes)
    seen = np.flatnonzero(counts)
    kept = seen[1:] if len(seen) <= 2 else np.flatnonzero(counts > 1)
    rows = sparse.eye(n_codes, format="csr")[:, kept]
    missing = sparse.csr_matrix(np.full(len(kept), np.nan)) if allow_nan else rows[counts.argmax()]
    return sparse.vstack([rows, missing], format="csr")


def _summarise(X: Inputs) -> tuple[NDArray[np.float64], ...]:
    """Return each column's least, greatest and mean value among those that are there."""
    if sparse.issparse(X):
        return *min_max_axis(X, 0, ignore_nan=True), mean_variance_axis(X, 0)[0]
    return np.fmin.reduce(X), np.fmax.reduce(X), np.nansum(X, axis=0) / np.maximum((~np.isnan(X)).sum(axis=0), 1)
