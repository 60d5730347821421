"""Dense and sparse matrices alike. SciPy is slow to load, so it is imported here, and only when it is needed."""

from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

Matrix: TypeAlias = Any  # an array or one of SciPy's sparse matrices, which have no types
Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[Any]  # of 32 or 64 bits
Places: TypeAlias = Sequence[int] | Integers


def csr(*arguments: Any, **keywords: Any) -> Matrix:
    from scipy.sparse import csr_matrix

    return csr_matrix(*arguments, **keywords)


def is_sparse(matrix: Matrix) -> bool:
    return hasattr(matrix, "tocsr")


def ones_at(rows: Sequence[Collection[int]], n_labels: int) -> Matrix:
    """Return a label matrix as CSR, from the labels of each row. A row may give one twice."""
    labels = np.fromiter(chain.from_iterable(rows), np.int64)
    starts = np.cumsum([0, *map(len, rows)])
    return csr((np.ones(len(labels)), labels, starts), shape=(len(rows), n_labels)) > 0


def stack_rows(parts: Sequence[Matrix]) -> Matrix:
    if not any(map(is_sparse, parts)):
        return np.concatenate(parts)
    from scipy import sparse

    return sparse.vstack(list(map(csr, parts)), format="csr")


def stored(matrix: Matrix) -> Floats:
    return matrix.data if is_sparse(matrix) else matrix


def column_of(matrix: Matrix, column: SupportsIndex) -> Floats:
    return matrix[:, [column]].toarray().ravel() if is_sparse(matrix) else matrix[:, column]
