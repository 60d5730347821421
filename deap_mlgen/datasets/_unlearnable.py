"""Inputs that only tell the rows apart, so that a learner could use them only to cheat."""

import re
from collections import Counter

import numpy as np

from ._dataset import Dataset
from ._matrices import Floats, column_of, stack_rows

_ROW_NAME = re.compile(
    r"(?i:(.*[\W_]|row|sample|record)?(id|idx)|index|n[or]\.?|#|row[\W_]?(no|num|number|names?|index)?|unnamed: 0)"
    r"|.*[a-z]I[dD]"
)
_FEWEST_IN_ORDER, _FEWEST_WITH_GAPS = 6, 20  # fewer whole numbers may have no gap by chance


def unlearnable_inputs(*parts: Dataset) -> dict[str, str]:
    """Return the inputs that no learner may see, each with what it holds: "row numbers" or "free text".

    Pass all the parts of a dataset, such as its training and test rows, since a fold's row numbers have gaps.
    """
    X = stack_rows([part.X for part in parts])
    found = {}
    for column in np.flatnonzero(2 * (X != 0).sum(axis=0) >= X.shape[0]):
        name = parts[0].feature_names[column]
        kind = parts[0].feature_kinds[column]
        is_unnamed = name == "column 1" and "column 2" not in parts[0].feature_names  # as pandas writes its index
        if kind == "numeric" and _numbers_rows("index" if is_unnamed else name, column_of(X, column)):
            found[name] = "row numbers"
        elif name in parts[0].categories:
            texts = Counter(
                part.categories[name][int(code)] for part in parts for code in column_of(part.X, column) if code >= 0
            )
            if _is_free_text(texts):
                found[name] = "free text"
    return found


def _numbers_rows(name: str, values: Floats) -> bool:
    n_rows = len(values)
    if (values != np.floor(values)).any() or len(set(values)) < max(n_rows, 3):
        return False
    is_rising = (np.diff(values) > 0).all()
    span = 2 * n_rows if is_rising and n_rows >= _FEWEST_WITH_GAPS else n_rows  # some rows may have been deleted
    counts = np.ptp(values) < span and n_rows >= (_FEWEST_IN_ORDER if is_rising else _FEWEST_WITH_GAPS)
    return bool(counts or _ROW_NAME.fullmatch(name))


def _is_free_text(texts: Counter[str]) -> bool:
    """Whether nearly every row has a text of its own, or most rows have several words of their own."""
    lone = [text for text, count in texts.items() if count == 1]
    return len(lone) > 2 and (len(lone) >= 0.9 * texts.total() or 2 * sum(" " in text for text in lone) > texts.total())
