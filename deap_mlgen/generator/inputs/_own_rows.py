"""The user's own inputs: checked, and dealt into the three splits."""

import hashlib
from typing import Any, NamedTuple

import numpy as np

from ..._common.checks import as_matrix, row_chunks
from ..._common.matrices import is_sparse
from ..._common.random import stream
from ...datasets import SPLITS, Dataset, frame_inputs

_EXACT = 2**53  # from here on, floats skip whole numbers


class OwnRows(NamedTuple):
    inputs: Dataset  # whose labels, if it has any, are not used
    ranges: np.ndarray
    digest: str
    is_named: bool


def check_own_rows(X: Any) -> OwnRows | None:
    if X is None or isinstance(X, OwnRows):
        return X
    inputs = _as_dataset(X)
    if not inputs.n_samples or not inputs.n_features:
        raise ValueError(f"X must have at least one row and one column, got the shape {inputs.X.shape}")
    _check_complete(inputs)
    with np.errstate(over="ignore", divide="ignore"):
        ranges = as_matrix("X", (inputs.X.max(axis=0) - inputs.X.min(axis=0)).reshape(1, -1))[0]
        unusable = np.isinf(ranges) | ((ranges > 0) & np.isinf(1 / ranges))
    if unusable.any():
        name = inputs.feature_names[unusable.argmax()]
        raise ValueError(f"the range of X's column {name!r} is too wide or too narrow for a float; scale it")
    if not ranges.any():
        raise ValueError(
            f"X has no column that varies over its {inputs.n_samples} rows, so no label could depend on it"
        )
    return OwnRows(inputs, ranges, _digest(inputs.X), isinstance(X, Dataset) or hasattr(X, "iloc"))


def share_rows(n_rows: int, sizes: tuple[int, ...]) -> tuple[int, ...]:
    """Divide all the rows in the proportions of `sizes`; those left over go to the largest remainders."""
    scaled = n_rows * np.array(sizes, dtype=object)  # Python's integers, which cannot overflow
    shares = scaled // sum(sizes)
    by_remainder = np.argsort(-(scaled % sum(sizes)), kind="stable")
    shares[by_remainder[: n_rows - sum(shares)]] += 1
    for split, size, share in zip(SPLITS, sizes, shares, strict=True):
        if size and not share:
            raise ValueError(
                f"X has too few rows ({n_rows}) to give the {split} set any, in the proportions "
                f"n_train : n_validation : n_test = {' : '.join(map(str, sizes))}"
            )
    return tuple(shares)


def deal_rows(sizes: tuple[int, int, int], seed: int) -> dict[str, np.ndarray]:
    """Return each split's row numbers. They stay shuffled, as a search may start on a split's first rows."""
    order = stream(seed, "own rows").permutation(sum(sizes))
    return dict(zip(SPLITS, np.split(order, np.cumsum(sizes)[:-1]), strict=True))


def _as_dataset(X: Any) -> Dataset:
    if isinstance(X, Dataset):
        return X
    if isinstance(X, str | bytes) or hasattr(X, "__fspath__"):
        raise ValueError(f"X must be a matrix, got the path {str(X)!r}; read it with datasets.read_inputs")
    if hasattr(X, "iloc") and X.ndim == 2:
        for name, column in X.items():
            if column.dtype.kind in "iuOf":
                _check_exact(column.dropna().to_numpy(), f"X's column {name!r}")
        return frame_inputs(X)
    if np.ma.is_masked(X):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    matrix = X.tocsr() if is_sparse(X) and X.ndim == 2 else as_matrix("X", X)
    if matrix.dtype.kind not in "biufO":
        raise ValueError(f"X must hold real numbers, got {matrix.dtype}; for texts or dates, pass a pandas frame")
    _check_exact(matrix if isinstance(matrix, np.ndarray) else matrix.data, "X")
    return Dataset(matrix, np.empty((matrix.shape[0], 0)))


def _check_exact(values: np.ndarray, name: str) -> None:
    if values.dtype == np.longdouble and (np.abs(values - values.astype(np.float64)) > 0).any():
        raise ValueError(f"{name} holds long doubles, which a 64-bit float cannot keep unchanged; convert them first")
    if values.dtype.kind in "iu":
        values = values[(values > _EXACT) | (values < -_EXACT if values.dtype.kind == "i" else False)]
    elif values.dtype.kind != "O":
        return
    for value in values.ravel().tolist():
        if isinstance(value, int | np.integer) and (abs(int(value)) >> 1023 or int(float(value)) != value):
            raise ValueError(f"{name} holds {value}, which a float cannot keep unchanged; drop the column or scale it")


def _check_complete(inputs: Dataset) -> None:
    X = inputs.X
    for what, wrong in (("missing", X != X), ("infinite", (np.inf == X) + (-np.inf == X))):
        rows, columns = wrong.nonzero()
        count = len(rows)
        if count:
            raise ValueError(
                f"X has {count:,} {what} value{'s' * (count > 1)}, the first in row {rows[0]} (from 0) of the column "
                f"{inputs.feature_names[columns[0]]!r}; a label needs every input, so fill them in or drop their rows"
            )


def _digest(X: Any) -> str:
    """Name the cells that are not 0, which are the same whether the matrix is dense or sparse."""
    from scipy.sparse import coo_array

    digest = hashlib.sha256(repr(X.shape).encode())
    for rows in row_chunks(X.shape[0], X.size // X.shape[0]):
        cells = coo_array(X[rows])
        digest.update(np.column_stack([cells.row + rows.start, cells.col, cells.data])[cells.data != 0].tobytes())
    return digest.hexdigest()[:32]
