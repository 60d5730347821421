"""One label's SVMs for every value of C, each started from a neighbour's solution, and their use on new rows."""

from typing import Any

import numpy as np

from ..._common.compile import helper, threaded_kernel
from .._sigmoid_kernel import exp_of_minus
from ._rows_kernel import add_rows
from ._solver_kernel import solve, track

_MOST_SCATTERED = 0.1  # up to this share of a row, changing single entries beats a pass over it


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
    rows, changes = np.empty(n_rows, np.int64), np.empty(n_rows)
    peaks, n_bounded = np.zeros(n_folds + 1), 1
    for index, cost in enumerate(costs):
        from_whole, was_unbounded = False, n_bounded == 0
        for fold in range(n_folds, -1, -1):
            solution, output = solutions[fold], outputs[fold]
            if from_whole and was_unbounded and peaks[fold] < costs[index - 1]:
                # It would start where it did for the last C, which no weight reached, and so take the same steps.
                for row in range(n_rows):
                    if folds[row] == fold:
                        margins[index, row] = margins[index - 1, row]
                continue
            for row in range(n_rows):
                bound = 0.0 if fold < n_folds and folds[row] == fold else signs[row] * cost
                low[row], high[row] = min(bound, 0.0), max(bound, 0.0)
            if from_whole:
                for row in range(n_rows):
                    solution[row] = before[row] = weights[index, row]
                    output[row] = outputs[n_folds, row]
                _hold_out(solution, low, high)
                track(gram, solution, before, output, rows, changes)
            elif index:
                _raise_cost(solution, output, costs[index - 1], cost)
            bias, peaks[fold] = solve(gram, signs, low, high, solution, output)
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
    for row in range(len(weights)):
        bounded |= abs(weights[row]) == old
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
    """Add `weights @ cross[rows]` to `margins`."""
    add_rows(cross, rows, weights, margins)


@threaded_kernel
def run_chain(
    cross: np.ndarray,
    labels: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    lines: np.ndarray,
    scale: float,
    shift: float,
    probabilities: np.ndarray,
) -> None:
    """Fill `probabilities` for the columns of `cross`, which it changes. All else is in the order of the chain.

    The SVM at a place has the `rows` and `weights` from `starts[place]` on, and in `lines` its bias and its sigmoid.
    """
    margins, predicted = np.empty(cross.shape[1]), np.empty(cross.shape[1], labels.dtype)
    for place in range(len(labels)):
        for column in range(len(margins)):
            margins[column] = lines[place, 0]
        add_outputs(cross, rows[starts[place] : starts[place + 1]], weights[starts[place] : starts[place + 1]], margins)
        slope, offset, own = lines[place, 1], lines[place, 2], probabilities[place]
        for column in range(len(margins)):
            logit = slope * margins[column] + offset
            small = exp_of_minus(abs(logit))
            own[column] = (1.0 if logit > 0 else small) / (1 + small)
        for column in range(len(margins)):
            predicted[column] = own[column] > 0.5
        add_input(cross, labels[place], predicted, scale, shift)


@threaded_kernel
def add_input(matrix: np.ndarray, of_rows: np.ndarray, of_columns: np.ndarray, scale: float, shift: float) -> None:
    """Give a kernel matrix one more 0/1 input: scale and shift the entries whose row and column differ in it."""
    n_columns = len(of_columns)
    terms = np.empty((4, n_columns), np.float32)
    for value in range(2):
        for column in range(n_columns):
            differs = of_columns[column] != value
            terms[value, column], terms[2 + value, column] = scale if differs else 1.0, shift if differs else 0.0
    present, n_present = np.empty(n_columns, np.uint32), 0
    for column in range(n_columns):
        present[n_present] = column
        n_present += of_columns[column] != 0
    _rescale(matrix, of_rows, terms, present[:n_present], np.float32(scale), np.float32(shift))


@helper
def _rescale(
    matrix: np.ndarray, of_rows: np.ndarray, terms: np.ndarray, present: np.ndarray, scale: Any, shift: Any
) -> None:
    few = len(present) <= _MOST_SCATTERED * matrix.shape[1]
    for row in range(len(of_rows)):
        entries = matrix[row]
        if few and not of_rows[row]:
            for column in present:
                entries[column] = entries[column] * scale + shift
        else:
            scales, shifts = terms[of_rows[row]], terms[2 + of_rows[row]]
            for column in range(len(entries)):
                entries[column] = entries[column] * scales[column] + shifts[column]
