"""Imputation, encoding and scaling of the inputs, learned from training rows alone."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import InputTags

from ..classifiers import count_missing
from ..datasets import Dataset

MAX_DENSE_BYTES = 4 * 10**9
_MOST_DENSE_INDICATORS = 20_000_000


class Preparation:
    """Turns a dataset's inputs into what a learner with the given tags takes.

    An input with more than two categories in training becomes a 0/1 column for each value on at least two training
    rows, so an identifier leaves none. These columns come last. One with two says whether a row has the second.
    """

    def __init__(self, train: Dataset, tags: InputTags) -> None:
        self._tags, self._sparse = tags, sparse.issparse(train.X)
        sizes = np.array([len(train.categories.get(name, ())) for name in train.feature_names], dtype=int)
        self._fills, second_codes = np.zeros(train.n_features), np.full(train.n_features, np.nan)
        self._places: dict[int, np.ndarray] = {}  # for each encoded input, each code's column, or -1
        self._n_indicators = 0
        # The list of categories may hold values of test rows, so only the training rows' counts decide.
        for column in np.flatnonzero(sizes > 2).tolist():
            codes = _column(train.X, column)
            counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=sizes[column])
            if len(seen := np.flatnonzero(counts)) <= 2:
                second_codes[column] = seen[1] if len(seen) == 2 else -1
                continue
            self._fills[column], kept = counts.argmax(), counts > 1
            self._places[column] = np.where(kept, self._n_indicators + np.cumsum(kept) - 1, -1)
            self._n_indicators += int(kept.sum())
        self._plain = np.setdiff1d(np.arange(train.n_features), list(self._places))
        self._second_codes = second_codes[self._plain]
        if not len(self._plain) + self._n_indicators:
            raise ValueError("there is no input to learn from: none is numeric or has a value on two training rows")
        self._dense = not tags.sparse or (
            not self._sparse and train.n_samples * self._n_indicators <= _MOST_DENSE_INDICATORS
        )
        low, high, mean = _summarise(self._plain_inputs(train.X))
        self._fills[self._plain] = np.where(sizes[self._plain] > 0, mean.round(), mean)  # of two codes, the commoner
        # Generated inputs lie in the unit cube, and the learners of Luaces et al. take them as they are. Sparse ones
        # are not shifted, which keeps their zeros and changes no distance.
        varies = high > low
        scales = ((low < 0) | (high > 1))[varies].any()
        self._low = low if scales and not self._sparse else np.zeros(len(low))
        self._range = np.where(varies, high - low if scales else 1.0, np.inf)  # what never varied has no scale

    def count_imputed(self, dataset: Dataset) -> int:
        return 0 if self._tags.allow_nan else count_missing(dataset.X)

    def transform(self, dataset: Dataset) -> Any:
        plain, indicators = self._plain_inputs(dataset.X), self._indicators(dataset.X)
        values, columns = _entries(plain)
        if not self._tags.allow_nan:
            np.copyto(values, self._fills[self._plain][columns], where=np.isnan(values))
        values -= self._low[columns]
        values /= self._range[columns]
        if self._tags.positive_only:
            np.maximum(values, 0, out=values)
        # The learners that take NaN take it only in dense matrices.
        if not self._dense and not (self._tags.allow_nan and count_missing(dataset.X)):
            return sparse.hstack([sparse.csr_matrix(plain), indicators], format="csr")
        if (needed := 8 * dataset.n_samples * (len(self._plain) + self._n_indicators)) > MAX_DENSE_BYTES:
            raise ValueError(
                f"the learner needs dense inputs, which would take {needed // 10**6:,} MB; the limit is "
                f"{MAX_DENSE_BYTES // 10**6:,} MB: use a learner that takes sparse inputs, with none missing"
            )
        return np.hstack([plain.toarray() if self._sparse else plain, indicators.toarray()])

    def _plain_inputs(self, X: Any) -> Any:
        """Return a copy of the inputs that stay one column each, stored as the training rows were."""
        plain = X[:, self._plain]
        if sparse.issparse(plain) != self._sparse:
            plain = sparse.csr_matrix(plain) if self._sparse else plain.toarray()
        values, columns = _entries(plain)
        codes = self._second_codes[columns]
        np.copyto(values, values == codes, where=~np.isnan(codes) & ~np.isnan(values))
        return plain

    def _indicators(self, X: Any) -> Any:
        rows, columns, values = [np.arange(0)], [np.arange(0)], [np.zeros(0)]
        for column, places in self._places.items():
            codes = _column(X, column)
            missing = np.isnan(codes)
            place = places[np.where(missing, self._fills[column], codes).astype(int)]
            if self._tags.allow_nan:
                place[missing] = -1
                unknown = np.meshgrid(np.flatnonzero(missing), places[places >= 0])
                rows.append(unknown[0].ravel())
                columns.append(unknown[1].ravel())
                values.append(np.full(unknown[0].size, np.nan))
            rows.append(np.flatnonzero(place >= 0))
            columns.append(place[place >= 0])
            values.append(np.ones(len(rows[-1])))
        entries = (np.concatenate(values), (np.concatenate(rows), np.concatenate(columns)))
        return sparse.csr_matrix(entries, shape=(X.shape[0], self._n_indicators))


def _entries(X: Any) -> tuple[np.ndarray, Any]:
    """Return the stored values, to be changed in place, and an index that lines up one value a column with them."""
    return (X.data, X.indices) if sparse.issparse(X) else (X, slice(None))


def _column(X: Any, index: int) -> np.ndarray:
    return X[:, [index]].toarray().ravel() if sparse.issparse(X) else X[:, index]


def _summarise(X: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each column's least, greatest and mean value among those that are there; 0 where none is."""
    n_rows, n_columns = X.shape
    if sparse.issparse(X):
        known = ~np.isnan(X.data)
        start = np.where(np.bincount(X.indices, minlength=n_columns) < n_rows, 0.0, np.nan)
        low, high = start, start.copy()
        np.fmin.at(low, X.indices, X.data)
        np.fmax.at(high, X.indices, X.data)
        total = np.bincount(X.indices[known], X.data[known], n_columns)
        count = n_rows - np.bincount(X.indices[~known], minlength=n_columns)
    else:
        low, high = np.fmin.reduce(X, axis=0), np.fmax.reduce(X, axis=0)
        total, count = np.nansum(X, axis=0), n_rows - np.isnan(X).sum(axis=0)
    return np.nan_to_num(low), np.nan_to_num(high), total / np.maximum(count, 1)
