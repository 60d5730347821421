"""Inputs that only tell the rows apart, so that a learner could use them only to cheat."""

import re

import numpy as np
from numpy.typing import NDArray

from ._dataset import Dataset
from ._matrices import column_of, stack_rows

_ROW_NAME = re.compile(
    r"(?i:(.*[\W_]|row|sample|record)?(id|idx)|index|n[or]\.?|#|row[\W_]?(no|num|number|names?|index)?|unnamed: 0)"
    r"|.*[a-z]I[dD]"
)
_FEWEST_IN_ORDER, _FEWEST_SHUFFLED = 6, 20  # fewer whole numbers may have no gap by chance


def unlearnable_inputs(*parts: Dataset) -> dict[str, str]:
    """Return the inputs that no learner may see, each with what it holds: "row numbers" or "free text".

    Pass all the parts of a dataset, such as its training and test rows, since a fold's row numbers have gaps.
    """
    X, found = stack_rows([part.X for part in parts]), {}
    n_filled = np.asarray((X != 0).sum(axis=0)).ravel()
    for column in np.flatnonzero(2 * n_filled >= X.shape[0]):
        name = parts[0].feature_names[column]
        if name in parts[0].categories:
            if _is_free_text(np.concatenate([_texts(part, column) for part in parts])):
                found[name] = "free text"
        elif parts[0].feature_kinds[column] == "numeric" and _numbers_rows(name, column_of(X, column)):
            found[name] = "row numbers"
    return found


def _numbers_rows(name: str, values: NDArray[np.float64]) -> bool:
    if (values != np.floor(values)).any() or len(np.unique(values)) < max(len(values), 3):
        return False
    span, is_rising = np.ptp(values) + 1, (np.diff(values) > 0).all()
    if len(values) >= _FEWEST_SHUFFLED:
        counts = span <= len(values) * (2 if is_rising else 1)  # some rows may have been deleted
    else:
        counts = is_rising and span == len(values) >= _FEWEST_IN_ORDER
    return bool(counts or _ROW_NAME.fullmatch(name))


def _texts(dataset: Dataset, column: int) -> NDArray[np.object_]:
    codes = column_of(dataset.X, column)
    return np.array(dataset.categories[dataset.feature_names[column]], object)[codes[~np.isnan(codes)].astype(int)]


def _is_free_text(texts: NDArray[np.object_]) -> bool:
    """Whether nearly every row has a text of its own, or most rows have several words of their own."""
    distinct, counts = np.unique(texts, return_counts=True)
    lone = distinct[counts == 1]
    n_phrases = sum(" " in text for text in lone)
    return len(lone) > 2 and (len(lone) >= 0.9 * len(texts) or 2 * n_phrases > len(texts))
