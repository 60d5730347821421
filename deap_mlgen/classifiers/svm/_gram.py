"""Kernel matrices, shifted so that a row's entry with itself is 0.

The Gaussian kernel is stored less 1, and the linear kernel as minus half the squared distance. An SVM's weights sum
to 0, so its margins are the same. Both are then functions of the distance alone, and keep their digits in float32.
"""

import numpy as np
from scipy.sparse import issparse
from sklearn.metrics.pairwise import euclidean_distances

from ..._common.checks import row_chunks
from .._base import Inputs, Labels
from ._path_kernel import add_input
from ._solver_kernel import Floats, Gram

_LARGEST_DISTANCE = 10**6  # past this, the rounding of float32 is as large as any margin


def kernel_matrix(rows: Inputs, columns: Inputs, gamma: float | None) -> Gram:
    """Return the Gaussian kernel of two input matrices, or with no `gamma` the linear one, less a constant a column."""
    matrix = np.empty((rows.shape[0], columns.shape[0]), dtype=np.float32)
    square = rows is columns
    # Distances come from inner products, which a large offset would drown.
    if not (issparse(rows) or issparse(columns)):
        rows, columns = rows - rows[0], columns - rows[0]
    # For a new row far from all the others, what its distances share would take the digits of what they do not.
    shared = 0 if square or gamma is not None else euclidean_distances(rows[:1], columns, squared=True)
    for chunk in row_chunks(*matrix.shape):
        distances = euclidean_distances(rows[chunk], columns, squared=True) - shared
        if gamma is None and square and distances.max() > _LARGEST_DISTANCE**2:
            raise ValueError(f"a linear SVM needs rows less than {_LARGEST_DISTANCE:,} apart: scale the inputs")
        matrix[chunk] = distances / -2 if gamma is None else np.expm1(-gamma * distances)
    if square:
        np.fill_diagonal(matrix, 0)
    return matrix


def add_label(matrix: Gram, of_rows: Labels, of_columns: Labels | Floats, gamma: float | None) -> None:
    """Make one label a further input, in place. The rows have its 0 or 1, and the columns may have its probability."""
    distances = np.square([of_columns, 1 - of_columns])  # squared, from a 0 and from a 1
    shifts = distances / -2 if gamma is None else np.expm1(-gamma * distances)
    scales = np.ones(shifts.shape) if gamma is None else shifts + 1
    add_input(matrix, of_rows, scales.astype(np.float32), shifts.astype(np.float32))
