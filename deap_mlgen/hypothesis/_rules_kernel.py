"""Cut each label's bitset down to the rows that its conditions allow."""

from typing import NamedTuple

import numpy as np

from .._common.compile import bare_kernel, helper
from .._common.reference_kernel import by_reference


@by_reference
class Conditions(NamedTuple):
    order: np.ndarray
    starts: np.ndarray  # of each label's part of `sources`, and then the end
    first_bars: np.ndarray  # where the sources that it needs end, and those that bar it begin
    sources: np.ndarray


@helper
def restrict(conditions: Conditions, label: int, columns: np.ndarray, rows: np.ndarray) -> None:
    """Clear those of `rows` on which the other labels' `columns` do not allow `label`."""
    for place in range(conditions.starts[label], conditions.starts[label + 1]):
        source = columns[conditions.sources[place]]
        flip = np.uint64(0) if place < conditions.first_bars[label] else ~np.uint64(0)
        for word in range(len(rows)):
            rows[word] &= source[word] ^ flip


@bare_kernel
def apply_conditions(conditions: Conditions, columns: np.ndarray) -> None:
    for label in conditions.order[: len(columns)]:
        restrict(conditions, label, columns, columns[label])
