"""Groups of rows that must stay together, such as the visits of one patient."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse


def number_groups(groups: ArrayLike | None, n_rows: int) -> NDArray[np.int64]:
    """Return each row's group as a number from 0. With no groups, each row is its own."""
    if groups is None:
        return np.arange(n_rows)
    names = np.asarray(groups, dtype=object)
    if names.shape != (n_rows,):
        raise ValueError(f"groups must have one entry for each of {n_rows} rows, got the shape {names.shape}")
    numbers = pd.factorize(names)[0]
    if numbers.min() < 0:
        raise ValueError(f"groups has no value in row {numbers.argmin()}; give that row a group, or leave it out")
    return numbers


def deal_groups(
    group_sizes: NDArray[np.int64], part_sizes: NDArray[np.int64], source: np.random.Generator
) -> NDArray[np.int64]:
    """Return a random part for each group, so that each part has a group, and nearly its size."""
    if len(group_sizes) < len(part_sizes):
        raise ValueError(f"a split into {len(part_sizes)} parts needs as many groups, got {len(group_sizes)}")
    part_of = np.empty_like(group_sizes)
    filled = np.zeros_like(part_sizes)
    # Large groups tend to come first, which leaves the small ones to even out the parts.
    for group in np.argsort(source.exponential(1 / group_sizes)):
        # By Sainte-Laguë's rule, so that a small part gets its share of the large groups too.
        part_of[group] = np.argmin((filled + group_sizes[group] / 2) / part_sizes)
        filled[part_of[group]] += group_sizes[group]
    if not filled.all():
        part_of[group_sizes.argmin()] = filled.argmin()
    return part_of


def sum_by(keys: NDArray[np.int64], values: Any) -> Any:
    """Add up the rows of an array or a sparse matrix that have the same key. The keys count from 0."""
    return sparse.csr_array((np.ones(len(keys), np.int32), (keys, np.arange(len(keys))))) @ values
