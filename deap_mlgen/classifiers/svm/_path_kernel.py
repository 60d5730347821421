"""One label's SVMs for every value of C, each started from a neighbour's solution, and their use on new rows."""

import numpy as np
from numpy.typing import NDArray

from ..._common.compile import helper, threaded_kernel
from ._solver_kernel import Floats, Gram, Scratch, add_rows, solve, track


@threaded_kernel
def fit_path(
    gram: Gram,
    signs: Floats,
    costs: Floats,
    folds: NDArray[np.int64],
    solutions: Floats,
    outputs: Floats,
    weights: Floats,
    biases: Floats,
    margins: Floats,
    scratch: Scratch,
) -> None:
    """Fill a row of `weights`, `biases` and `margins` for each of the rising `costs`.

    With folds, a row's margin comes from the SVM that was fitted without its fold. A NaN marks a solver that gave up.
    `solutions` and `outputs` start as zeros. They have a row for each fold, and a last one for the whole training set,
    which is solved first.
    """
    n_rows = len(signs)
    n_folds = len(solutions) - 1
    low = scratch.low
    high = scratch.high
    for index in range(len(costs)):
        cost = costs[index]
        from_whole = False
        for fold in range(n_folds, -1, -1):
            solution = solutions[fold]
            output = outputs[fold]
            for row in range(n_rows):
                bound = 0.0 if folds[row] == fold else signs[row] * cost
                low[row] = min(bound, 0.0)
                high[row] = max(bound, 0.0)
            if from_whole:
                for row in range(n_rows):
                    solution[row] = scratch.before[row] = weights[index, row]
                    output[row] = outputs[n_folds, row]
                _hold_out(solution, low, high)
                track(gram, solution, output, scratch)
            elif index:
                _raise_cost(solution, output, costs[index - 1], cost)
            bias = solve(gram, signs, low, high, solution, output, scratch)
            if fold == n_folds:
                biases[index], n_bounded, n_support = bias, 0, 0
                for row in range(n_rows):
                    weights[index, row] = solution[row]
                    n_bounded += abs(solution[row]) == cost
                    n_support += solution[row] != 0
                # Where most rows are on their bounds, a fold's own solution at the last C is the nearer start.
                from_whole = 2 * n_bounded < n_support
            for row in range(n_rows):
                if fold == n_folds or folds[row] == fold:
                    margins[index, row] = output[row] + bias


@helper
def _raise_cost(weights: Floats, outputs: Floats, old: float, new: float) -> None:
    """Scale a solution so that rows on their bounds stay there. With no such row it is optimal as it is."""
    bounded = False
    for row in range(len(weights)):
        bounded |= abs(weights[row]) == old
    if bounded:
        for row in range(len(weights)):
            weights[row] = weights[row] / old * new
            outputs[row] *= new / old


@helper
def _hold_out(weights: Floats, low: Floats, high: Floats) -> None:
    """Clip the weights to their bounds, and shrink the heavier class until they sum to 0 again."""
    positive = 0.0
    negative = 0.0
    for row in range(len(weights)):
        weights[row] = min(max(weights[row], low[row]), high[row])
        positive += max(weights[row], 0.0)
        negative -= min(weights[row], 0.0)
    for row in range(len(weights)):
        if weights[row] * (positive - negative) > 0:
            weights[row] *= min(positive, negative) / max(positive, negative)


@threaded_kernel
def add_outputs(cross: Gram, rows: NDArray[np.int16], weights: Floats, margins: Floats) -> None:
    """Add `weights @ cross[rows]` to `margins`."""
    add_rows(cross, rows, weights, margins)


@threaded_kernel
def add_input(matrix: Gram, of_rows: NDArray[np.int32], scales: Gram, shifts: Gram) -> None:
    """Scale and shift each row of a kernel matrix, by the row of `scales` and `shifts` that its 0 or 1 picks."""
    for row in range(len(of_rows)):
        value = of_rows[row]
        for column in range(matrix.shape[1]):
            matrix[row, column] = matrix[row, column] * scales[value, column] + shifts[value, column]
