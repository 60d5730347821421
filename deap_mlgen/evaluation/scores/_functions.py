"""The scores of matrices that a user gives."""

from typing import Any

import numpy as np
from scipy import sparse

from ..._checks import check_choice, check_labels, check_number
from ._prediction import UNDEFINED_RULES, Prediction
from ._table import LABEL_SCORES


def score(Y_true: Any, Y_predicted: Any, *, beta: float = 1.0, undefined: str = "zero") -> dict[str, float]:
    """Return every score of a matrix of predicted labels, each between 0 and 1.

    The keys are `micro_`, `macro_` and `example_` joined to `precision`, `recall`, `f1` and `fbeta`, then
    `example_accuracy`, `hamming_loss` and `subset_accuracy`. The matrices may be dense, sparse or data frames.

    Args:
        beta: how many times more recall counts than precision in the `_fbeta` scores.
        undefined: what 0/0 counts as. "zero" is scikit-learn's rule. "skip" leaves that label or row out of the mean,
            which is NaN if none is left. "mulan" gives 1 where nothing is present or predicted, and 0 otherwise.

    Raises:
        ValueError: if a label is not 0 or 1, or the two matrices are empty or do not line up.
    """
    beta = check_number("beta", beta, 0)
    check_choice("undefined", undefined, UNDEFINED_RULES)
    prediction = Prediction(*_check_pair(Y_true, Y_predicted), beta=beta, undefined=undefined)
    return {name: each.function(prediction) for name, each in LABEL_SCORES.items()}


def _check_pair(Y_true: Any, Y_predicted: Any) -> tuple[Any, Any]:
    true, predicted = _check_matrix("Y_true", Y_true), _check_matrix("Y_predicted", Y_predicted)
    if true.shape != predicted.shape:
        raise ValueError(f"Y_true and Y_predicted must have the same shape, got {true.shape} and {predicted.shape}")
    if 0 in true.shape:
        raise ValueError(f"Y_true and Y_predicted need at least one row and one label, got the shape {true.shape}")
    if hasattr(Y_true, "columns") and hasattr(Y_predicted, "columns"):
        _check_frames_line_up(Y_true, Y_predicted)
    return true, predicted


def _check_matrix(name: str, Y: Any) -> Any:
    if not sparse.issparse(Y) or Y.ndim != 2:
        return check_labels(name, Y)
    matrix = sparse.csr_array(Y, copy=True)
    matrix.sum_duplicates()
    if len(wrong := np.flatnonzero((matrix.data != 0) & (matrix.data != 1))):
        row, column = np.searchsorted(matrix.indptr, wrong[0], side="right") - 1, matrix.indices[wrong[0]]
        raise ValueError(f"{name} must hold only 0 and 1, got {matrix.data[wrong[0]]} in row {row}, column {column}")
    return matrix


def _check_frames_line_up(Y_true: Any, Y_predicted: Any) -> None:
    for position, (true, predicted) in enumerate(zip(Y_true.columns, Y_predicted.columns, strict=True)):
        if true != predicted:
            raise ValueError(
                f"Y_true and Y_predicted must have the same columns in the same order, but column {position} is "
                f"{true!r} in one and {predicted!r} in the other; reorder them, or pass arrays to pair them by position"
            )
    # Predictions are often framed with a new index, so only the same rows in another order are suspect.
    first, second = getattr(Y_true, "index", None), getattr(Y_predicted, "index", None)
    if first is not None and second is not None and not first.equals(second) and set(first) == set(second):
        raise ValueError(
            "Y_true and Y_predicted have the same index in a different order; "
            "pass Y_predicted.loc[Y_true.index] to pair the rows by index, or arrays to pair them by position"
        )
