"""The scores of matrices that a user gives."""

import warnings
from typing import Any

from ..._common.checks import check_choice, check_labels, check_number
from ..._common.hierarchy import check_exclusive, check_hierarchy
from ...measures import check_paired, check_same_columns, label_matrix, label_names_of
from ._prediction import UNDEFINED_RULES, Prediction, check_confidences
from ._table import LABEL_SCORES, RULE_SCORES, MissingScoreWarning, check_scores, compute


def score(
    Y_true: Any,
    Y_predicted: Any,
    *,
    beta: float = 1.0,
    undefined: str = "auto",
    hierarchy: Any = None,
    exclusive: Any = (),
) -> dict[str, float]:
    """Return every score of a matrix of predicted labels, each between 0 and 1.

    The keys are `micro_`, `macro_` and `example_` joined to `precision`, `recall`, `f1` and `fbeta`, then
    `example_accuracy`, `hamming_loss` and `subset_accuracy`. The matrices may be dense, sparse or data frames.

    Args:
        beta: how many times more recall counts than precision in the `_fbeta` scores.
        undefined: what 0/0 counts as. Under "auto" an empty row that is predicted empty scores 1, a macro mean leaves
            out a label that is neither present nor predicted, and any other 0/0 is 0. "zero" is scikit-learn's rule.
            "skip" leaves every 0/0 out of its mean. "mulan" gives 1 where nothing is present or predicted, and 0
            otherwise. A mean with nothing left in it is NaN.
        hierarchy, exclusive: as in `measures.violations`. They add the keys `hierarchical_f1` and `violations`.

    Raises:
        ValueError: if a label is not 0 or 1, or the two matrices are empty or do not line up.
    """
    beta = check_number("beta", beta, 0)
    check_choice("undefined", undefined, UNDEFINED_RULES)
    true = label_matrix(Y_true, "Y_true")
    predicted = label_matrix(Y_predicted, "Y_predicted")
    if true.shape != predicted.shape:
        raise ValueError(f"Y_true and Y_predicted must have the same shape, got {true.shape} and {predicted.shape}")
    check_paired(Y_true, Y_predicted, "Y_true and Y_predicted")
    names = label_names_of(Y_true, true.shape[1])
    parents = check_hierarchy("hierarchy", hierarchy, names)
    groups = check_exclusive("exclusive", exclusive, names)
    prediction = Prediction(true, predicted, beta=beta, undefined=undefined, hierarchy=parents, exclusive=groups)
    return compute(LABEL_SCORES | (RULE_SCORES if parents or groups else {}), prediction)


def score_ranking(Y_true: Any, probabilities: Any, *, Y_train: Any = None, undefined: str = "auto") -> dict[str, float]:
    """Return the scores of a matrix of probabilities, or of any numbers that are higher for likelier labels.

    The keys are `ranking_loss`, `one_error`, `coverage`, `average_precision`, `micro_auc`, `macro_auc`, `log_loss`,
    `brier` and `calibration_error`, then `precision_at_K`, `ndcg_at_K` and `psp_at_K` for K = 1, 3 and 5.

    No score depends on the order of tied labels, as those of MULAN and napkinXC do. MULAN also sums its log loss over
    the labels, and clips at 1e-8. In a sparse matrix of scores, the labels that are not stored come last.

    Args:
        Y_train: the training labels, whose frequencies give the propensities. Without them `psp_at_K` is left out.
        undefined: how a row with no label counts: as in scikit-learn ("zero"), as in "mulan", or not at all ("skip").
            "auto" is scikit-learn's rule, but leaves the row out of `one_error`, `precision_at_K` and `ndcg_at_K`,
            where even a perfect ranking would lose by it.

    Raises:
        ValueError: if a label is not 0 or 1, a probability is NaN, or the matrices are empty or do not line up.

    Warns:
        MissingScoreWarning: if a number is outside 0 to 1. `log_loss`, `brier` and `calibration_error` are then NaN.
    """
    check_choice("undefined", undefined, UNDEFINED_RULES)
    true = label_matrix(check_labels("Y_true", Y_true), "Y_true")
    confidences, gives = check_confidences("probabilities", probabilities, true.shape)
    check_paired(Y_true, probabilities, "Y_true and probabilities")
    scores = check_scores("", "ranking")
    train = None
    if Y_train is None:
        scores = {name: each for name, each in scores.items() if "psp" not in name}
    else:
        train = check_labels("Y_train", Y_train)
        if train.shape[1] != true.shape[1]:
            raise ValueError(f"Y_train must have the {true.shape[1]} labels of Y_true, got {train.shape[1]}")
        check_same_columns(Y_true, Y_train, "Y_true and Y_train")
    if gives != "probabilities":
        message = "probabilities has numbers outside 0 to 1, so calibration_error, log_loss and brier are NaN"
        warnings.warn(message, MissingScoreWarning, stacklevel=2)
    return compute(scores, Prediction(true, None, confidences, gives, train, undefined=undefined))
