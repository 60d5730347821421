"""The rows that labels have in common. It shares no code with the search's tally, whose faults it would then hide."""

import numpy as np
from numpy.typing import NDArray

from .._common.bits_kernel import popcount
from .._common.compile import kernel


@kernel
def add_common_rows(
    words: NDArray[np.uint64], present: NDArray[np.int64], bits: NDArray[np.uint64], common: NDArray[np.float64]
) -> None:
    """Fill the lower triangle of `common`. `present` and `bits` are room for the labels that 64 rows have."""
    for word in range(words.shape[1]):
        n_present = 0
        for label in range(len(words)):
            present[n_present] = label
            bits[n_present] = words[label, word]
            n_present += words[label, word] > 0
        for first in range(n_present):
            line = common[present[first]]
            own = bits[first]
            for second in range(first + 1):
                line[np.uint64(present[second])] += popcount(own & bits[second])
