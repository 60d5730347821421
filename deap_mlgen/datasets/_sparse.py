"""The cells of a sparse file, in ARFF or LIBSVM."""

import numpy as np

from .._common.matrices import Floats, Integers, Matrix, csr
from ._messages import refusal


def from_cells(values: Floats, rows: Integers, columns: Integers, lines: Integers, width: int) -> Matrix:
    """Return the rows of a sparse file as CSR."""
    matrix = csr((values, (rows, columns)), shape=(len(lines), width))
    for row in np.flatnonzero(np.diff(matrix.indptr) != np.bincount(rows, minlength=len(lines))):
        raise refusal("expected each index once, found one of them twice; 0/1 vectors need a table", lines[row])
    matrix.eliminate_zeros()
    return matrix
