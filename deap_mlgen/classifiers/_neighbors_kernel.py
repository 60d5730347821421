"""The inner loops of the search for neighbours. A matrix is a CSR triple: values, columns, row starts."""

import numpy as np
from numpy.typing import NDArray

from .._common.compile import helper, kernel
from .._common.matrices import Floats

Rows = tuple[Floats, NDArray[np.uint32], NDArray[np.uint64]]
# Squared distances this close, as a share of their size, differ only by rounding.
_TIE = 1e-10


@kernel
def add_products(queries: Rows, train_by_column: Rows, products: Floats) -> None:
    """Add `queries @ train.T` to the dense `products`."""
    values, columns, starts = queries
    train_values, train_rows, train_starts = train_by_column
    for query in range(len(products)):
        sums = products[query]
        for at in range(starts[query], starts[query + 1]):
            value = values[at]
            column = columns[at]
            for other in range(train_starts[column], train_starts[column + 1]):
                sums[train_rows[other]] += value * train_values[other]


@kernel
def pick_nearest(
    queries: Rows, train: Rows, products: Floats, norms: Floats, train_norms: Floats, nearest: NDArray[np.int64]
) -> None:
    """Fill each row of `nearest` with the query's nearest training rows, giving ties to the earliest.

    The products and the squared norms give a lower bound, which only rules rows out. Distances summed in column order
    decide.
    """
    for query in range(len(products)):
        found = nearest[query]
        to_beat = np.full(len(found), np.inf)  # by place in `found`: the distance under which a later row takes it
        for row in range(len(train_norms)):
            if norms[query] + train_norms[row] - 2 * products[query, row] < to_beat[-1]:
                distance = _squared_distance(queries, query, train, row)
                place = len(found) - 1
                if distance < to_beat[place]:
                    while place and distance < to_beat[place - 1]:
                        to_beat[place] = to_beat[place - 1]
                        found[place] = found[place - 1]
                        place -= 1
                    to_beat[place] = distance * (1 - _TIE)
                    found[place] = row


@helper
def _squared_distance(first: Rows, first_row: int, second: Rows, second_row: int) -> float:
    i = np.int64(first[2][first_row])
    i_end = np.int64(first[2][first_row + 1])
    j = np.int64(second[2][second_row])
    j_end = np.int64(second[2][second_row + 1])
    total = 0.0
    while i < i_end or j < j_end:
        if j == j_end or (i < i_end and first[1][i] < second[1][j]):
            gap = first[0][i]
            i += 1
        elif i == i_end or second[1][j] < first[1][i]:
            gap = second[0][j]
            j += 1
        else:
            gap = first[0][i] - second[0][j]
            i += 1
            j += 1
        total += gap * gap
    return total
