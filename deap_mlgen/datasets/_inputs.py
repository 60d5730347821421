"""Reading inputs alone, with a warning of any column that looks like a label or the rows' numbers."""

import re
from numbers import Integral
from typing import Any

import numpy as np

from .._common.files import PathLike, check_path
from .._common.settings import takes_settings
from ._dataset import Dataset, without_inputs
from ._labels import find_columns, is_binary
from ._layout import ARRAY_FORMATS, LIBSVM_FORMATS, READ_FORMATS
from ._matrices import column_of, stored
from ._messages import option, reading, refusal, show, warn
from ._options import READ_OPTIONS, check_options
from ._read import read_file

_FOR_LABELS = ("sparse_labels", "missing_labels", "first_label", "groups")
INPUT_OPTIONS = {name: each for name, each in READ_OPTIONS.items() if name not in _FOR_LABELS}
INPUT_OPTIONS["format"] = READ_OPTIONS["format"]._replace(limits=(READ_FORMATS + ARRAY_FORMATS,))
_LABEL_NAME = re.compile(r"(label|class|target|tag|outcome)(e?s)?([\W_].*|[0-9]+)?|y[\W_]?[0-9]*", re.IGNORECASE)
_ROW_NAME = re.compile(r"(row|sample|record)?[\W_]?(id|idx|index)|row([\W_]?(no|number|names?))?|unnamed: 0", re.I)
_FEWEST_ROWS = 3  # fewer count up by chance
_FEW_CLASSES = 20


@takes_settings(INPUT_OPTIONS)
def read_inputs(path: PathLike, **given: Any) -> Dataset:
    """Return a file's inputs, with their names and categories, as a dataset with no labels.

    It reads what `read_dataset` does, and leaves out the labels that the file or the options declare. `labels=0` says
    that no column is a label. It also reads files with no labels: tables (with a header, or of numbers alone), plain
    ARFF, NumPy's "npy", and an "npz" of one array or from `scipy.sparse.save_npz`. Sparse data stays sparse, and a
    missing value is NaN. A warning names any columns that are kept although they look like labels or row numbers.

    Args:

    Raises:
        ValueError: if the file is missing, malformed, ambiguous or past a limit, or has no rows or no inputs.
    """
    labels = given.get("labels")
    has_no_labels = isinstance(labels, Integral) and not isinstance(labels, bool) and labels == 0
    options = check_options("read_inputs", given | {"labels": None if has_no_labels else labels}, INPUT_OPTIONS)
    options.needs_labels, options.finds_labels = False, not has_no_labels
    options.missing_labels, options.sparse_labels = "zero", True  # the labels are only left out
    with reading(file := check_path("path", path)):
        whole, layout = read_file(file, options)
        # A table's reader has passed over the excluded columns, so that their cells may hold anything.
        columns = [] if layout.delimiter else find_columns(whole.feature_names, options.exclude, "exclude")
        inputs = without_inputs(whole, columns)
        if not inputs.n_samples or not inputs.n_features:
            raise refusal(f"expected rows of inputs, found {inputs.n_samples} rows and {inputs.n_features} inputs")
        if labels is None and not (whole.n_labels or options.tags or layout.format in LIBSVM_FORMATS):
            _warn_of_labels(inputs, is_matrix=layout.format in ARRAY_FORMATS)
        _warn_of_row_numbers(inputs)
    return inputs


def _warn_of_labels(inputs: Dataset, is_matrix: bool) -> None:
    """Point out columns of 0 and 1, of tags, or with a label's name.

    A saved matrix is meant as inputs, so there only a block of 0 and 1 beside columns of another sort is suspect.
    """
    names, binary = inputs.feature_names, _binary_columns(inputs)
    others = np.flatnonzero(~binary)
    first, last = (int(others[0]), len(names) - 1 - int(others[-1])) if len(others) else (0, 0)
    block = list(range(len(names) - last, len(names)) if last else range(first))
    named = [column for column, name in enumerate(names) if _LABEL_NAME.fullmatch(name)]
    named = [at for at in named if binary[at] or names[at][0] not in "yY" or _has_classes(column_of(inputs.X, at))]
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
    way_out = f"to leave them out, {way_out}, and if the file has no labels, pass {option('labels')} as 0"
    warn(f"columns that look like labels are read as inputs ({len(columns)} in all: {listed}); {way_out}")


def _warn_of_row_numbers(inputs: Dataset) -> None:
    """Point out a column that numbers the rows, in any order, or that names each of them."""
    n_rows, X = inputs.n_samples, inputs.X
    filled = np.count_nonzero(X, axis=0) if isinstance(X, np.ndarray) else np.bincount(X.indices)
    for column in np.flatnonzero(filled >= n_rows - 1).tolist():
        name, values = inputs.feature_names[column], column_of(X, column)
        if n_rows < _FEWEST_ROWS or (values != np.floor(values)).any() or len(np.unique(values)) < n_rows:
            continue
        is_numeric = inputs.feature_kinds[column] == "numeric"
        counts_up = is_numeric and bool((np.diff(values) == 1).all())
        is_shuffled = n_rows > _FEW_CLASSES and np.ptp(values) == n_rows - 1  # text with no repeats is, too
        is_unnamed = name == "column 1" and inputs.feature_names[1:2] != ["column 2"]
        if counts_up or is_shuffled or is_unnamed or _ROW_NAME.fullmatch(name):
            problem = f"column {show(name)} looks like the rows' {'numbers' if is_numeric else 'names'}"
            warn(f"{problem}, and is read as an input; to leave it out, name it in {option('exclude')}")


def _holds_tags(inputs: Dataset, column: int) -> bool:
    """Whether it is a column of text that lists several values in a cell, or comes last as a class does."""
    values, is_last = inputs.categories.get(inputs.feature_names[column], ()), column == inputs.n_features - 1
    return inputs.feature_kinds[column] == "nominal" and (is_last or bool(re.search("[|;,]", "".join(values))))


def _has_classes(column: np.ndarray) -> bool:
    """Whether a column named y holds a few whole numbers, and so is no coordinate."""
    values = np.unique(column)
    return len(values) <= min(_FEW_CLASSES, len(column) // 2) and bool((values == np.floor(values)).all())


def _binary_columns(inputs: Dataset) -> np.ndarray:
    X, values = inputs.X, stored(inputs.X)
    other = (values != 0) & (values != 1) & ~np.isnan(values)
    others = other.any(0) | np.isnan(X).all(0) if values is X else np.bincount(X.indices[other], minlength=X.shape[1])
    binary: np.ndarray = others == 0
    for column, name in enumerate(inputs.feature_names):
        if name in inputs.categories:
            binary[column] = all(map(is_binary, inputs.categories[name]))
    return binary
