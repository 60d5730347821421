"""Where to cut a learner's probabilities, chosen on validation rows. A label is predicted above its cut."""

from typing import Any

import numpy as np

from .._common.checks import LABEL_DTYPE, check_number

CHOSEN_THRESHOLDS = ("cardinality", "per_label")


def check_threshold(threshold: Any) -> float | str | None:
    if threshold is None or (isinstance(threshold, str) and threshold in CHOSEN_THRESHOLDS):
        return threshold
    return check_number("threshold (unless None, 'cardinality' or 'per_label')", threshold, 0, 1)


def choose_cuts(threshold: Any, true: np.ndarray, confidences: np.ndarray, train: np.ndarray) -> Any:
    """Return one cut for all labels, or an array with one for each, in which NaN leaves a label to the learner."""
    if threshold == "cardinality":
        cuts, n_above = _cuts(np.append(confidences, [-np.inf, np.inf]))
        wanted = len(confidences) * train.sum() / len(train)
        # The first and the last cut are infinite, unless they are moved to the numbers that were seen.
        cuts = np.clip(cuts, np.nextafter(confidences.min(), -np.inf), confidences.max())
        return float(cuts[np.abs(n_above - 1 - wanted).argmin()])
    if threshold == "per_label":
        return np.array([_best_for_f1(*label) for label in zip(true.T, confidences.T, strict=True)])
    return threshold


def apply_cuts(cuts: Any, confidences: np.ndarray, own_labels: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(cuts), own_labels, confidences > cuts).astype(LABEL_DTYPE)


def _cuts(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the points halfway between the distinct values, highest first, and how many values are above each."""
    distinct, counts = (each[::-1] for each in np.unique(values, return_counts=True))
    with np.errstate(invalid="ignore"):
        halfway = distinct[:-1] / 2 + distinct[1:] / 2
    return np.where(halfway < distinct[:-1], halfway, distinct[1:]), np.cumsum(counts)[:-1]


def _best_for_f1(true: np.ndarray, confidences: np.ndarray) -> float:
    cuts, n_above = _cuts(confidences)
    hits = np.cumsum(true[np.argsort(-confidences)])[n_above - 1]
    if not hits.any() or true.all():
        return np.nan
    return float(cuts[(hits / (n_above + true.sum())).argmax()])
