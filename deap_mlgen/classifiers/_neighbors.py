"""Nearest neighbours that depend on the inputs' values alone.

scikit-learn's search breaks ties by its algorithm, its chunks and its threads, and on binary inputs ties are the rule.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._common.checks import row_chunks
from ._base import Floats, Inputs

# Above this share of nonzero inputs, a dense product is faster than a sparse one and hardly larger.
_DENSE_SHARE = 0.25


class NeighborIndex:
    """Training rows, scaled by each input's range, to be searched by Euclidean distance."""

    def __init__(self, X: Inputs) -> None:
        rows = _as_csr(X)
        low, high = (np.ravel(bound.toarray()) for bound in (rows.min(axis=0), rows.max(axis=0)))
        # A constant input adds the same to every distance.
        self._varying = np.flatnonzero(high > low)
        low = low[self._varying]
        high = high[self._varying]
        with np.errstate(over="ignore"):
            self._ranges = _require_finite(high - low)
        # A shift changes no distance. It only keeps precision, so inputs whose range holds 0 keep their zeros.
        self._shifts = sparse.csr_array(np.clip(0, low, high)[None])
        self._rows, self._norms = self._scale(rows)

    def nearest(self, X: Inputs, n_neighbors: int) -> NDArray[np.int64]:
        """Return the numbers of the training rows nearest to each row of `X`, in no set order."""
        return self._search(*self._scale(_as_csr(X)), n_neighbors, skip_own=False)

    def nearest_others(self, n_neighbors: int) -> NDArray[np.int64]:
        """Return the same for each training row, leaving out that row itself but not its duplicates."""
        return self._search(self._rows, self._norms, n_neighbors, skip_own=True)

    def _scale(self, rows: sparse.csr_array) -> tuple[sparse.csr_array, Floats]:
        """Return the scaled rows and their squared norms."""
        scaled = rows[:, self._varying] - sparse.csr_array(np.ones((rows.shape[0], 1))) @ self._shifts
        scaled.sort_indices()
        with np.errstate(over="ignore"):
            scaled.data /= self._ranges[scaled.indices]
            norms = scaled.power(2).sum(axis=1)
            _require_finite(4 * norms)
        return scaled, norms

    def _search(
        self, queries: sparse.csr_array, norms: Floats, n_neighbors: int, *, skip_own: bool
    ) -> NDArray[np.int64]:
        from ._neighbors_kernel import add_products, pick_nearest

        n_train, n_inputs = self._rows.shape
        dense = self._rows.nnz > _DENSE_SHARE * n_train * n_inputs
        by_column = self._rows.toarray().T if dense else _arrays(self._rows.tocsc())
        train = _arrays(self._rows)
        # The norms are lowered by more than the rounding of a product, in whatever order it is summed.
        lowering = 1 - 16 * (n_inputs + 2) * np.finfo(float).eps
        nearest = np.empty((len(norms), n_neighbors), dtype=np.int64)
        for rows in row_chunks(len(norms), n_train):
            part = queries[rows]
            if dense:
                products = part.toarray() @ by_column
            else:
                products = np.zeros((part.shape[0], n_train))
                add_products(_arrays(part), by_column, products)
            if skip_own:
                np.fill_diagonal(products[:, rows], -np.inf)
            pick_nearest(_arrays(part), train, products, lowering * norms[rows], lowering * self._norms, nearest[rows])
        return nearest


def _as_csr(X: Inputs) -> sparse.csr_array:
    rows = sparse.csr_array(X.astype(np.float64))
    rows.sum_duplicates()
    return rows


def _arrays(matrix: sparse.csr_array) -> tuple[Floats, NDArray[np.uint32], NDArray[np.uint64]]:
    """Return one set of types, so that the kernels compile once. Unsigned indices need no test for a negative."""
    return np.require(matrix.data, requirements="W"), matrix.indices.astype(np.uint32), matrix.indptr.astype(np.uint64)


def _require_finite(values: Floats) -> Floats:
    if not np.isfinite(values).all():
        raise ValueError("X holds values so large that their distances overflow; clip or rescale them")
    return values
