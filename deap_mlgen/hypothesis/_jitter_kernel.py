"""The normal numbers that follow from a row's key. Stored benchmarks hold keys, so this function never changes."""

import numpy as np

from .._common.compile import bare_kernel
from .._common.random_kernel import GOLDEN, scramble


@bare_kernel
def fill_normals(keys: np.ndarray, quantiles: np.ndarray, normals: np.ndarray) -> None:
    """Each key seeds SplitMix64, and the top 16 bits of its n-th word choose a quantile for the n-th line."""
    for line in range(len(normals)):
        advance = GOLDEN * np.uint64(line + 1)
        for row in range(len(keys)):
            normals[line, row] = quantiles[scramble(keys[row] + advance) >> np.uint64(48)]
