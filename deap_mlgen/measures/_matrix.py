"""Label matrices as users hold them: dense, sparse or in pandas. A sparse one is never made dense."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._common.checks import as_matrix, check_labels, row_chunks
from .._common.hierarchy import default_names
from .._common.matrices import is_sparse


@dataclass(frozen=True, eq=False)
class LabelBits:
    """A label matrix of one bit a cell, which every measure takes as it is.

    Row `i` has label `j` if bit `i % 64` of `words[j, i // 64]` is set. The bits past the last row are 0.
    """

    words: NDArray[np.uint64]
    n_rows: int

    @classmethod
    def of(cls, Y: Any) -> "LabelBits":
        """Return the bits of a checked matrix, dense or sparse, of which it never copies more than a part."""
        n_rows, n_labels = Y.shape
        words = np.zeros((n_labels, (n_rows + 63) // 64), np.uint64)
        for part in row_chunks((n_rows + 7) // 8, 8 * n_labels):
            lines = np.ascontiguousarray(as_matrix("Y", Y[8 * part.start : 8 * part.stop]).T, bool)
            words.view(np.uint8)[:, part] = np.packbits(lines, axis=1, bitorder="little")
        return cls(words, n_rows)

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_rows, len(self.words)

    def __getitem__(self, rows: slice) -> NDArray[np.uint8]:
        """Return a run of rows as an ordinary matrix."""
        start, stop, _ = rows.indices(self.n_rows)
        octets = self.words.view(np.uint8)[:, start // 8 : stop // 8 + 1]
        return np.unpackbits(octets, axis=1, bitorder="little")[:, start % 8 : start % 8 + stop - start].T

    @cached_property
    def common_rows(self) -> NDArray[np.float64]:
        """The number of rows that each pair of labels has in common."""
        from ._pairs_kernel import add_common_rows

        n_labels = len(self.words)
        lower = np.zeros((n_labels, n_labels))
        add_common_rows(self.words, np.empty(n_labels, np.int64), np.empty(n_labels, np.uint64), lower)
        return np.maximum(lower, lower.T)


def label_matrix(Y: Any, name: str = "Y") -> Any:
    """Return `Y` checked: as an array of 0 and 1, or as CSR that stores its ones alone, in order."""
    if isinstance(Y, LabelBits):
        return Y
    if hasattr(Y, "iloc") and Y.ndim == 2:
        Y = _from_frame(Y)
    matrix = check_sparse_labels(name, Y) if is_sparse(Y) else check_labels(name, Y)
    if 0 in matrix.shape:
        raise ValueError(f"{name} must have at least one row and one label, got the shape {matrix.shape}")
    return matrix


def label_names_of(Y: Any, n_labels: int) -> list[Any]:
    return list(getattr(Y, "columns", default_names(n_labels)))


def check_paired(first: Any, second: Any, names: str) -> None:
    """Refuse two data frames whose columns differ, or that have the same rows in another order."""
    check_same_columns(first, second, names)
    check_same_order(first, second, names)


def check_same_columns(first: Any, second: Any, names: str) -> None:
    columns = (getattr(each, "columns", ()) for each in (first, second))
    for position, (one, other) in enumerate(zip(*columns, strict=False)):
        if one != other:
            raise ValueError(
                f"{names} must have the same columns in the same order, but column {position} is "
                f"{one!r} in one and {other!r} in the other; reorder them, or pass arrays to pair them by position"
            )


def check_same_order(first: Any, second: Any, names: str) -> None:
    """Refuse two data frames with the same rows in another order. A new index is common, and is no sign of that."""
    are_frames = hasattr(first, "iloc") and hasattr(second, "iloc")
    if are_frames and not first.index.equals(second.index) and set(first.index) == set(second.index):
        raise ValueError(
            f"{names} have the same index in a different order; "
            "pair the rows by index with second.loc[first.index], or pass arrays to pair them by position"
        )


def label_counts(matrix: Any) -> np.ndarray:
    """Return each label's number of rows, in a checked matrix."""
    if isinstance(matrix, LabelBits):
        return np.bitwise_count(matrix.words).sum(axis=1, dtype=np.int64)
    return np.ravel(matrix.sum(axis=0, dtype=np.int64))


def label_rows(matrix: Any) -> Any:
    """Return the ones of a checked matrix, in order, as CSR of one-byte integers: widen them before a product."""
    from scipy.sparse import csr_array

    if is_sparse(matrix):
        return csr_array(matrix, dtype=np.int8)
    n_rows, n_labels = matrix.shape
    # NumPy finds the true cells of a flat boolean array many times faster than the nonzero ones of a matrix.
    parts = [np.flatnonzero(matrix[rows] != 0) + rows.start * n_labels for rows in row_chunks(n_rows, n_labels)]
    cells = np.concatenate(parts)
    starts = cells.searchsorted(np.arange(n_rows + 1) * n_labels)
    return csr_array((np.ones_like(cells, np.int8), cells % n_labels, starts), matrix.shape)


def reduce_rows(rows: Any, operation: np.ufunc, label_values: np.ndarray, unlabeled: Any) -> np.ndarray:
    """Combine the values of each row's labels, in a matrix from `label_rows`. A row with none gets `unlabeled`."""
    labeled = np.diff(rows.indptr) > 0
    result = np.full_like(labeled, unlabeled, label_values.dtype)
    result[labeled] = operation.reduceat(label_values[rows.indices], rows.indptr[:-1][labeled])
    return result


def _from_frame(frame: Any) -> Any:
    import pandas as pd

    dtypes = list(frame.dtypes)
    sparse = [isinstance(dtype, pd.SparseDtype) and pd.notna(dtype.fill_value) for dtype in dtypes]
    if dtypes and all(sparse) and all(dtype.fill_value == 0 for dtype in dtypes):
        return frame.astype(pd.SparseDtype(np.float64, 0)).sparse.to_coo()
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
        return frame.to_numpy()
    # A missing value becomes NaN, so that the error names its row and column.
    cells = frame.to_numpy(dtype=object, copy=True)
    cells[pd.isna(cells)] = np.nan
    return cells


def check_sparse_labels(name: str, Y: Any) -> Any:
    if Y.ndim != 2:
        raise ValueError(f"{name} must be a matrix (2 dimensions), got the shape {Y.shape}")
    matrix = Y.tocsr(copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    for at in np.flatnonzero(matrix.data != 1):
        row = np.searchsorted(matrix.indptr, at, side="right") - 1
        column = matrix.indices[at]
        raise ValueError(f"{name} must hold only 0 and 1, got {matrix.data[at]} in row {row}, column {column}")
    return matrix
