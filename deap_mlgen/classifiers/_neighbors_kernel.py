"""The inner loops of the search for neighbours. A matrix is a CSR triple: values, columns, row starts."""

import numpy as np
from numpy.typing import NDArray

from .._common.compile import helper, kernel

Floats = NDArray[np.float64]
Rows = tuple[Floats, NDArray[np.uint32], NDArray[np.uint64]]
# Squared distances this close, as a share of their size, differ only by rounding.
TIE = 1e-10


@kernel
def add_products(queries: Rows, train_by_column: Rows, products: Floats) -> None:
    """Add `queries @ train.T` to the dense `products`."""
    values, columns, starts = queries
    train_values, train_rows, train_starts = train_by_column
    for query in range(len(products)):
        sums = products[query]
        for at in range(starts[query], starts[query + 1]):
            value, column = values[at], columns[at]
            for other in range(train_starts[column], train_starts[column + 1]):
                sums[train_rows[other]] += value * train_values[other]


@kernel
def pick_nearest(
    queries: Rows, train: Rows, products: Floats, train_norms: Floats, slack: Floats, nearest: NDArray[np.int64]
) -> None:
    """Fill each row of `nearest` with the query's nearest training rows, giving ties to the earliest.

    `products` only shortlists, to within `slack`; distances summed in column order decide. It is overwritten.
    """
    n_train, n_neighbors = len(train_norms), nearest.shape[1]
    shortlist, distances, smallest = np.empty(n_train, np.int64), np.empty(n_train), np.empty(n_neighbors)
    for query in range(len(products)):
        rough = products[query]
        for row in range(n_train):
            rough[row] = train_norms[row] - 2 * rough[row]
        limit, n_listed = _kth_smallest(rough, n_train, smallest) + slack[query], 0
        for row in range(n_train):
            if rough[row] <= limit:
                shortlist[n_listed], distances[n_listed] = row, _squared_distance(queries, query, train, row)
                n_listed += 1
        edge, n_found = _kth_smallest(distances, n_listed, smallest), 0
        inside, outside = edge * (1 - TIE), edge * (1 + TIE)
        for at in range(n_listed):
            if distances[at] < inside:
                nearest[query, n_found] = shortlist[at]
                n_found += 1
        for at in range(n_listed):
            if n_found < n_neighbors and inside <= distances[at] <= outside:
                nearest[query, n_found] = shortlist[at]
                n_found += 1


@helper
def _kth_smallest(values: Floats, count: int, smallest: Floats) -> float:
    """Return the largest of the `len(smallest)` smallest among the first `count` values."""
    for place in range(len(smallest)):
        smallest[place] = np.inf
    largest = np.inf
    for at in range(count):
        if values[at] < largest:
            place = len(smallest) - 1
            while place > 0 and smallest[place - 1] > values[at]:
                smallest[place] = smallest[place - 1]
                place -= 1
            smallest[place] = values[at]
            largest = smallest[-1]
    return largest


@helper
def _squared_distance(first: Rows, first_row: int, second: Rows, second_row: int) -> float:
    i, i_end = np.int64(first[2][first_row]), np.int64(first[2][first_row + 1])
    j, j_end = np.int64(second[2][second_row]), np.int64(second[2][second_row + 1])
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
            i, j = i + 1, j + 1
        total += gap * gap
    return total
