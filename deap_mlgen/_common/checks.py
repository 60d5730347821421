"""Argument checks. Each error names the argument, the value and the range."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any

import numpy as np

from .matrices import is_sparse

# Four bytes a cell: `Y.T @ Y` on one-byte integers overflows in silence past 127 rows.
LABEL_DTYPE = np.int32
MAX_LABELS = 5_000
MAX_DENSE_CELLS = 1 << 31
_CHUNK_CELLS = 1 << 20


def within(error: Any, tolerance: Any) -> Any:
    """Return whether an error is on target: the one rule of the stop, the report and the comparisons.

    An error equal to the tolerance is a hit, also where rounding has made it a little larger. Kernels compile this.
    """
    return abs(error) <= tolerance + 1e-9


def check_integer(name: str, value: Any, low: int, high: int | None = None, *, high_name: str | None = None) -> int:
    # A plan checks a million values, and the abstract class is slow.
    whole = type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))
    if not whole or value < low or (high is not None and value > high):
        raise ValueError(f"{name} must be a whole number {_range(low, high, high_name)}, got {_show(value)}")
    return int(value)


def check_number(
    name: str, value: Any, low: float, high: float | None = None, *, high_name: str | None = None
) -> float:
    real = isinstance(value, Real) and not isinstance(value, bool)
    if not real or not low <= value < math.inf or (high is not None and value > high):
        kind = "" if real and high is not None else "a finite number "
        raise ValueError(f"{name} must be {kind}{_range(low, high, high_name)}, got {_show(value)}")
    return float(value)


def check_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, got {_show(value)}")
    return bool(value)


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {_show(value)}")
    return value


def distinct(argument: str, given: Iterable[object]) -> list[str]:
    """Return a list of names as texts, none of which may occur twice."""
    if isinstance(given, str) or not hasattr(given, "__iter__"):
        raise ValueError(f"{argument} must be a list, got {given!r}")
    texts = list(map(str, given))
    if len(set(texts)) < len(texts):
        raise ValueError(f"{argument} must be distinct, got {Counter(texts).most_common(1)[0][0]!r} more than once")
    return texts


def check_optional_function(name: str, value: Any) -> Any:
    if value is not None and not callable(value):
        raise ValueError(f"{name} must be a function or None, got {_show(value)}")
    return value


def function_name(function: Any) -> str:
    return getattr(getattr(function, "func", function), "__name__", type(function).__name__)


@contextmanager
def blaming(what: str) -> Iterator[None]:
    """Name the user's code that an exception came from. It keeps its type and its traceback."""
    try:
        yield
    except Exception as error:
        error.add_note(f"This was raised by {what}.")
        raise


def check_returned(what: str, value: Any, shape: tuple[int, ...], *, finite: bool = True) -> np.ndarray:
    """Return what a user's function gave as an array of floats, none of them NaN."""
    wanted = f"an array of the shape {shape}" if shape else "one number"
    if (array := np.asarray(value)).dtype.kind not in "biuf" or array.shape != shape:
        got = f"the shape {array.shape}" if array.ndim and array.dtype.kind in "biuf" else f"{value!r:.80}"
        raise ValueError(f"{what} must return {wanted}, got {got}")
    if (wrong := ~np.isfinite(array) if finite else np.isnan(array)).any():
        raise ValueError(f"{what} must return {wanted} with no NaN{' or infinity' * finite}, got {array[wrong][0]}")
    return array.astype(np.float64, copy=False)


def check_inputs(name: str, X: Any) -> np.ndarray:
    """Return `X` as a dense matrix of finite floats."""
    matrix = as_matrix(name, X, dtype=np.float64)
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        raise ValueError(f"{name} must be finite, got {matrix[row, column]} in row {row}, column {column}")
    return matrix


def check_stored_inputs(name: str, X: Any) -> Any:
    """Return the same as `check_inputs`, but a sparse matrix as CSR."""
    if not is_sparse(X) or X.ndim != 2:
        return check_inputs(name, X)
    matrix = X.tocsr()
    if len(wrong := np.flatnonzero(~np.isfinite(matrix.data))):
        row = np.searchsorted(matrix.indptr, wrong[0], side="right") - 1
        column = matrix.indices[wrong[0]]
        raise ValueError(f"{name} must be finite, got {matrix.data[wrong[0]]} in row {row}, column {column}")
    return matrix


def check_labels(name: str, Y: Any) -> np.ndarray:
    """Return `Y` as a dense matrix of zeros and ones, without a copy where it already is one."""
    if hasattr(Y, "toarray") and Y.ndim == 2:
        check_dense_labels(*Y.shape)
    matrix = as_matrix(name, Y)
    if matrix.dtype.kind not in "biuf":
        matrix = as_matrix(name, matrix, dtype=np.float64)
    for rows in row_chunks(*matrix.shape):
        chunk = matrix[rows]
        if not chunk.size or (chunk.dtype.kind != "f" and chunk.min() >= 0 and chunk.max() <= 1):
            continue
        wrong = (chunk != 0) & (chunk != 1)
        if wrong.any():
            row, column = np.argwhere(wrong)[0] + (rows.start, 0)
            raise ValueError(f"{name} must hold only 0 and 1, got {matrix[row, column]} in row {row}, column {column}")
    return matrix


def check_dense_labels(n_rows: int, n_labels: int) -> None:
    if n_rows * n_labels > MAX_DENSE_CELLS:
        raise ValueError(
            f"{n_rows * n_labels:,} label cells ({n_rows:,} rows of {n_labels:,} labels) are past the limit of "
            f"{MAX_DENSE_CELLS:,} for dense labels; describe and split take any number, as do the measures and "
            "splitters with sparse_labels=True"
        )


def as_matrix(name: str, value: Any, dtype: type | None = None) -> np.ndarray:
    try:
        matrix: np.ndarray = np.asarray(value.toarray() if hasattr(value, "toarray") else value, dtype=dtype)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a matrix of numbers: {error}") from error
    if matrix.ndim != 2:
        raise ValueError(f"{name} must be a matrix (2 dimensions), got the shape {matrix.shape}")
    return matrix


def row_chunks(n_rows: int, n_columns: int, cells: int = _CHUNK_CELLS) -> list[slice]:
    """Split the rows so that a temporary copy of one part stays small."""
    step = max(1, cells // max(1, n_columns))
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


def _range(low: float, high: float | None, high_name: str | None) -> str:
    if high is None:
        return f"of at least {low}"
    return f"between {low} and {f'{high_name} ({high})' if high_name else high}"


def _show(value: Any) -> str:
    return repr(value.item() if isinstance(value, np.generic) else value)
