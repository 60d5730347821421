"""Inputs that only number the rows, so that a learner could use them only to cheat."""

import re

import numpy as np

from .._common.matrices import Floats, column_of, stack_rows
from ._dataset import Dataset

_ROW_NAME = re.compile(
    r"(?i:(.*[\W_]|row|sample|record)?(id|idx)|index|n[or]\.?|#|row[\W_]?(no|num|number|names?|index)?|unnamed: 0)"
    r"|.*[a-z]I[dD]"
)
_FEWEST_IN_ORDER = 6  # fewer whole numbers may have no gap by chance
_FEWEST_WITH_GAPS = 20


def numbering_inputs(*parts: Dataset) -> list[str]:
    """Return their names. Pass all the parts of a dataset, since a fold's row numbers have gaps."""
    X = stack_rows([part.X for part in parts])
    names = parts[0].feature_names
    found = []
    for column in np.flatnonzero(2 * (X != 0).sum(axis=0) >= X.shape[0]):
        name = "index" if names[column] == "column 1" and "column 2" not in names else names[column]  # as pandas writes
        if parts[0].feature_kinds[column] == "numeric" and _numbers_rows(name, column_of(X, column)):
            found.append(names[column])
    return found


def _numbers_rows(name: str, values: Floats) -> bool:
    n_rows = len(values)
    if (values != np.floor(values)).any() or len(set(values)) < max(n_rows, 3):
        return False
    is_rising = (np.diff(values) > 0).all()
    span = 2 * n_rows if is_rising and n_rows >= _FEWEST_WITH_GAPS else n_rows  # some rows may have been deleted
    counts = np.ptp(values) < span and n_rows >= (_FEWEST_IN_ORDER if is_rising else _FEWEST_WITH_GAPS)
    return bool(counts or _ROW_NAME.fullmatch(name))
