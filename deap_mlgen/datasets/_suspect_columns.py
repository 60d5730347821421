"""Columns that would become inputs, although they look like labels or row numbers."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from ._dataset import Dataset
from ._labels import label_value
from ._options import option
from ._source import show, warn

_LABEL_NAME = re.compile(r"(label|class|target|tag|outcome)(e?s)?([\W_].*|[0-9]+)?|y[\W_]?[0-9]*", re.IGNORECASE)
_ROW_NAME = re.compile(r"(row|sample|record)?[\W_]?(id|idx|index)|row([\W_]?(no|number|names?))?|unnamed: 0", re.I)
_FEWEST_ROWS = 3  # fewer count up by chance
_FEW_CLASSES = 20


def warn_of_labels(path: Path, inputs: Dataset, is_matrix: bool) -> None:
    """Point out columns of 0 and 1, of tags, or with a label's name.

    A saved matrix is meant as inputs, so there only a block of 0 and 1 beside columns of another sort is suspect.
    """
    names, binary = inputs.feature_names, _binary_columns(inputs)
    others = np.flatnonzero(~binary)
    first, last = (int(others[0]), len(names) - 1 - int(others[-1])) if len(others) else (0, 0)
    block = list(range(len(names) - last, len(names)) if last else range(first))
    named = [
        column
        for column, name in enumerate(names)
        if _LABEL_NAME.fullmatch(name) and (binary[column] or name[0] not in "yY" or _has_classes(inputs, column))
    ]
    texts = [column for column in others.tolist() if _holds_tags(inputs, column)]
    if is_matrix and not (block and inputs.X[:, block].sum()):
        return
    if block and set(named + texts) <= set(block):
        columns, way_out = block, f"pass {option('labels')} as {-last or first} or as their names"
    elif columns := sorted({*named, *texts, *([] if named and not len(others) else np.flatnonzero(binary).tolist())}):
        way_out = f"name them in {option('labels' if binary[columns].all() else 'exclude')}"
    else:
        return
    listed = ", ".join(show(names[column]) for column in columns[:4]) + ", ..." * (len(columns) > 4)
    warn(
        f"{path}: columns that look like labels are read as inputs ({len(columns)} in all: {listed}); "
        f"to leave them out, {way_out}, and if the file has no labels, pass {option('labels')} as 0"
    )


def warn_of_row_numbers(path: Path, inputs: Dataset) -> None:
    """Point out a column that numbers the rows, in any order, or that names each of them."""
    n_rows, X = inputs.n_samples, inputs.X
    if n_rows < _FEWEST_ROWS:
        return
    filled = np.count_nonzero(X, axis=0) if isinstance(X, np.ndarray) else np.bincount(X.indices)
    for column in np.flatnonzero(filled >= n_rows - 1).tolist():
        name, values = inputs.feature_names[column], _values(X, column)
        if (values != np.floor(values)).any() or len(np.unique(values)) < n_rows:
            continue
        is_numeric = inputs.feature_kinds[column] == "numeric"
        counts_up = is_numeric and bool((np.diff(values) == 1).all())
        is_shuffled = n_rows > _FEW_CLASSES and np.ptp(values) == n_rows - 1  # text with no repeats is, too
        is_unnamed = name == "column 1" and inputs.feature_names[1:2] != ["column 2"]
        if counts_up or is_shuffled or is_unnamed or _ROW_NAME.fullmatch(name):
            warn(
                f"{path}: column {show(name)} looks like the rows' {'numbers' if is_numeric else 'names'}, and is "
                f"read as an input; to leave it out, name it in {option('exclude')}"
            )


def _values(X: Any, column: int) -> np.ndarray:
    return X[:, column] if isinstance(X, np.ndarray) else X[:, [column]].toarray().ravel()


def _holds_tags(inputs: Dataset, column: int) -> bool:
    """Whether it is a column of text that lists several values in a cell, or comes last as a class does."""
    if inputs.feature_kinds[column] != "nominal":
        return False
    values = inputs.categories[inputs.feature_names[column]]
    return column == inputs.n_features - 1 or any(re.search("[|;,]", value) for value in values)


def _has_classes(inputs: Dataset, column: int) -> bool:
    """Whether a column named y holds a few whole numbers, and so is no coordinate."""
    values = np.unique(_values(inputs.X, column))
    return len(values) <= min(_FEW_CLASSES, inputs.n_samples // 2) and bool((values == np.floor(values)).all())


def _binary_columns(inputs: Dataset) -> np.ndarray:
    X = inputs.X
    values = X if isinstance(X, np.ndarray) else X.data
    other = (values != 0) & (values != 1) & ~np.isnan(values)
    counts = other.sum(axis=0) if values is X else np.bincount(X.indices[other], minlength=X.shape[1])
    binary: np.ndarray = counts == 0
    if values is X:
        binary &= ~np.isnan(X).all(axis=0)
    for column, name in enumerate(inputs.feature_names):
        if name in inputs.categories:
            binary[column] = None not in map(label_value, inputs.categories[name])
    return binary
