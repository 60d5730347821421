"""Dense and sparse matrices alike. SciPy is slow to load, so it is imported here, and only when it is needed."""

from typing import Any

import numpy as np

from .._common.checks import LABEL_DTYPE


def csr(*arguments: Any, **keywords: Any) -> Any:
    from scipy.sparse import csr_matrix

    return csr_matrix(*arguments, **keywords)


def ones_at(rows: Any, labels: Any, shape: tuple[int, int]) -> Any:
    """Return a label matrix as CSR. A place may be given twice."""
    places = np.asarray(rows, dtype=np.int64), np.asarray(labels, dtype=np.int64)
    return csr((np.ones(len(places[0]), dtype=bool), places), shape=shape).astype(LABEL_DTYPE)


def stack_rows(parts: list[Any]) -> Any:
    if all(isinstance(part, np.ndarray) for part in parts):
        return np.concatenate(parts)
    from scipy import sparse

    return sparse.vstack(list(map(csr, parts)), format="csr")


def stored(matrix: Any) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.data


def column_of(matrix: Any, column: int) -> np.ndarray:
    return matrix[:, column] if isinstance(matrix, np.ndarray) else matrix[:, column : column + 1].toarray().ravel()
