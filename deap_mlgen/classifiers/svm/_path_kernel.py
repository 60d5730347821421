"""One label's SVMs for every value of C, each started from a neighbour's solution, and their use on new rows."""

import numpy as np

from ..._compile import helper, threaded_kernel
from ._solver_kernel import solve, track


@threaded_kernel
def fit_path(
    gram: np.ndarray,
    labels: np.ndarray,
    costs: np.ndarray,
    folds: np.ndarray,
    n_folds: int,
    weights: np.ndarray,
    biases: np.ndarray,
    margins: np.ndarray,
) -> None:
    """Fill a row of `weights`, `biases` and `margins` for each of the rising `costs`.

    With folds, a row's margin comes from the SVM that was fitted without its fold. A NaN marks a solver that gave up.
    """
    n_rows = len(labels)
    signs, low, high, before = np.empty(n_rows), np.empty(n_rows), np.empty(n_rows), np.empty(n_rows)
    for row in range(n_rows):
        signs[row] = 1.0 if labels[row] else -1.0
    # The last of these is the whole training set's, and is solved first.
    solutions, outputs = np.zeros((n_folds + 1, n_rows)), np.zeros((n_folds + 1, n_rows))
    for index, cost in enumerate(costs):
        from_whole = False
        for fold in range(n_folds, -1, -1):
            solution, output = solutions[fold], outputs[fold]
            for row in range(n_rows):
                bound = 0.0 if fold < n_folds and folds[row] == fold else signs[row] * cost
                low[row], high[row] = min(bound, 0.0), max(bound, 0.0)
            if from_whole:
                for row in range(n_rows):
                    solution[row] = before[row] = weights[index, row]
                    output[row] = outputs[n_folds, row]
                _hold_out(solution, low, high)
                track(gram, solution, before, output)
            elif index:
                _raise_cost(solution, output, costs[index - 1], cost)
            bias = solve(gram, signs, low, high, solution, output)
            if fold == n_folds:
                biases[index], n_bounded, n_support = bias, 0, 0
                for row in range(n_rows):
                    weights[index, row] = solution[row]
                    n_bounded, n_support = n_bounded + (abs(solution[row]) == cost), n_support + (solution[row] != 0)
                # Where most rows are on their bounds, a fold's own solution at the last C is the nearer start.
                from_whole = 2 * n_bounded < n_support
            for row in range(n_rows):
                if fold == n_folds or folds[row] == fold:
                    margins[index, row] = output[row] + bias


@helper
def _raise_cost(weights: np.ndarray, outputs: np.ndarray, old: float, new: float) -> None:
    """Scale a solution so that rows on their bounds stay there. With no such row it is optimal as it is."""
    bounded = False
    for weight in weights:
        bounded |= abs(weight) == old
    if bounded:
        for row in range(len(weights)):
            weights[row] = weights[row] / old * new
            outputs[row] *= new / old


@helper
def _hold_out(weights: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    """Clip the weights to their bounds, and shrink the heavier class until they sum to 0 again."""
    positive, negative = 0.0, 0.0
    for row in range(len(weights)):
        weights[row] = min(max(weights[row], low[row]), high[row])
        positive, negative = positive + max(weights[row], 0.0), negative - min(weights[row], 0.0)
    for row in range(len(weights)):
        if weights[row] * (positive - negative) > 0:
            weights[row] *= min(positive, negative) / max(positive, negative)


@threaded_kernel
def add_outputs(cross: np.ndarray, rows: np.ndarray, weights: np.ndarray, margins: np.ndarray) -> None:
    """Add `weights @ cross[rows]` to `margins`, in an order that no thread count can change."""
    for index in range(len(rows)):
        weight, values = weights[index], cross[rows[index]]
        for column in range(len(margins)):
            margins[column] += weight * values[column]


@threaded_kernel
def add_input(matrix: np.ndarray, of_rows: np.ndarray, of_columns: np.ndarray, scale: float, shift: float) -> None:
    """Give a kernel matrix one more 0/1 input: scale and shift the entries whose row and column differ in it."""
    n_columns = len(of_columns)
    terms = np.empty((4, n_columns), np.float32)
    for value in range(2):
        for column in range(n_columns):
            differs = of_columns[column] != value
            terms[value, column], terms[2 + value, column] = scale if differs else 1.0, shift if differs else 0.0
    for row in range(len(of_rows)):
        entries, scales, shifts = matrix[row], terms[of_rows[row]], terms[2 + of_rows[row]]
        for column in range(n_columns):
            entries[column] = entries[column] * scales[column] + shifts[column]
