"""Arrays for the kernels' inner loops."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_CACHE_LINE = 64  # bytes


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Return zeros that start on a cache line. A vector that straddles two takes twice as long to load or store."""
    cells = np.zeros(math.prod(shape) + _CACHE_LINE, dtype)
    return np.ndarray(shape, dtype, cells, offset=-cells.ctypes.data % _CACHE_LINE)
