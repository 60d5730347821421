"""Where to cut a learner's probabilities, chosen on validation rows. A label is predicted above its cut."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._common.checks import check_number
from .scores import Prediction

CHOSEN_THRESHOLDS = ("cardinality", "per_label")
Cuts = Any  # None, a number, or an array with one for each label


def check_threshold(threshold: Any) -> float | str | None:
    if threshold is None or (isinstance(threshold, str) and threshold in CHOSEN_THRESHOLDS):
        return threshold
    return check_number("threshold (unless None, 'cardinality' or 'per_label')", threshold, 0, 1)


def choose_cuts(threshold: float | str | None, validation: Prediction) -> Cuts:
    """Return one cut for all labels, or an array with one for each, in which NaN leaves a label to the learner."""
    if threshold == "cardinality":
        cuts, n_above = _cuts(validation.confidences)
        wanted = len(validation.true) * validation.train.sum() / len(validation.train)
        return float(cuts[abs(n_above - wanted).argmin()])
    if threshold == "per_label":
        return np.array(list(map(_best_for_f1, validation.true.T, validation.confidences.T)))
    return threshold


def apply_cuts(cuts: Cuts, prediction: Prediction) -> Prediction:
    if cuts is None:
        return prediction
    return replace(prediction, labels=np.where(np.isnan(cuts), prediction.labels, prediction.confidences > cuts))


def _cuts(values: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Return the cuts halfway between distinct values, from above all to below all, and the count above each."""
    distinct, counts = np.unique(np.append(values, [-np.inf, np.inf]), return_counts=True)
    upper = distinct[:0:-1]
    lower = distinct[-2::-1]
    with np.errstate(invalid="ignore"):
        halfway = upper / 2 + lower / 2
    return np.where(halfway < upper, halfway, lower), np.cumsum(counts[:0:-1]) - 1


def _best_for_f1(true: NDArray[np.integer], confidences: NDArray[np.float64]) -> float:
    if not true.any():
        return np.nan
    cuts, n_above = _cuts(confidences)
    hits = np.append(0, true[np.argsort(-confidences)]).cumsum()[n_above]
    return cuts[np.argmax(hits / (n_above + true.sum()))]
