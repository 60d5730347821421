"""Matrices as MATLAB, NumPy and SciPy save them. Nothing is ever unpickled."""

import io
import math
import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
from scipy import sparse
from scipy.io import loadmat, whosmat

from .._common.matrices import Matrix, is_sparse, stack_rows, stored
from ._columns import label_columns
from ._dataset import Dataset
from ._file import InputFile, unzipped_size
from ._formats import Layout
from ._labels import binary_labels
from ._messages import check_counts, refusal
from ._options import SPLITS, Options

_INPUTS = "data|features?|feats?|fea|x"
_LABELS = "targets?|labels?|gnd|y"
_PARTS = {"": "", "train": "train(ing)?|trn?|app", "validation": "val(id(ation)?)?", "test": "test(ing)?|te?|tst|gen"}


def read_arrays(file: InputFile, options: Options) -> tuple[Dataset, Layout]:
    is_matlab = options.format == "matlab"
    with file.binary("MATLAB file" if is_matlab else "NumPy file of numbers with no pickled objects"):
        variables = (_load_matlab if is_matlab else _load_numpy)(io.BytesIO(file.read()))
        for matrix in filter(is_sparse, variables.values()):
            matrix.check_format()  # SciPy would follow a wrong index out of its arrays
    matrices = {name: each for name, each in variables.items() if each.ndim == 2 and each.dtype.kind in "biuf"}
    if len(variables) == 1 and not options.needs_labels:
        if not matrices:
            raise refusal("expected a matrix of real numbers, with a column for each input, found another array")
        (whole,) = matrices.values()
        columns = label_columns(Dataset(whole[:0], whole[:0]).feature_names, options.labels or 0)
        X = whole[:, np.delete(range(whole.shape[1]), columns)]
        Y = whole[:, columns]
    else:
        matrices = {name: each for name, each in matrices.items() if max(each.shape) > 1}
        if set(_named(variables, _INPUTS, "")).difference(matrices):
            raise refusal(
                "its inputs are not one matrix; if they are a cell array of views, join them, as [data{:}] does"
            )
        pairs = [_oriented(matrices[x], matrices[y], y) for x, y in _choose(matrices, options)]
        try:
            X, Y = map(stack_rows, zip(*pairs, strict=True))
        except ValueError:
            raise refusal("its splits have different columns; choose one with split=") from None
    check_counts(inputs=X.shape[1], labels=Y.shape[1], bytes=8 * X.size)
    Y, incomplete = binary_labels(Y.astype(np.float32), range(Y.shape[1]), [None] * Y.shape[0], options.missing_labels)
    return Dataset(X, Y, sparse_labels=options.sparse_labels), Layout("csv", incomplete=incomplete)


def _load_matlab(file: io.BytesIO) -> dict[str, Matrix]:
    # A sparse matrix of truths is listed as logical too, and a variable of the class string cannot be listed.
    with suppress(TypeError):
        check_counts(
            bytes=8 * sum(math.prod(shape) for _, shape, kind in whosmat(file) if kind not in ("sparse", "logical"))
        )
    return {name: each for name, each in loadmat(file).items() if not name.startswith("__")}


def _load_numpy(file: io.BytesIO) -> dict[str, Matrix]:
    loaded = np.load(file, allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        if file.read(1):
            raise refusal("expected one matrix, found more data after the first array; save one array to a file")
        return {"X": loaded}
    check_counts(bytes=unzipped_size(loaded.zip))
    file.seek(0)
    return {"X": sparse.load_npz(file).tocsr()} if "format" in loaded else dict(loaded)


def _choose(matrices: dict[str, Matrix], options: Options) -> list[tuple[str, str]]:
    """Return the names of the inputs and the labels, for each part that is to be read."""
    pairs = {}
    for part, words in _PARTS.items():
        inputs = _named(matrices, _INPUTS, words)
        labels = _named(matrices, _LABELS, words)
        if not part and options.labels:
            labels = [name for name in matrices if [name] == options.labels]
        if not part and len(matrices) == 2:  # two matrices need no usual names
            labels = labels or [name for name in matrices if np.isin(stored(matrices[name]), (-1, 0, 1)).all()]
            inputs = list(matrices.keys() - labels)
        if len(inputs) == len(labels) == 1:
            pairs[part] = inputs[0], labels[0]
    if "" in pairs and "test" in pairs:  # X and Y beside Xt and Yt
        pairs.setdefault("train", pairs.pop(""))
    parts = [options.split] if options.split else [""] if "" in pairs or options.labels else SPLITS
    chosen = [pairs[part] for part in parts if part in pairs]
    if not chosen:
        raise refusal(
            f"expected {options.split or 'a pair of'} matrices with names such as data and target, or X and Y, found "
            f"{list(matrices)}; name the matrix of labels in labels=, or make a Dataset(X, Y) in Python"
        )
    return chosen


def _named(names: Iterable[str], role: str, part: str) -> list[str]:
    return [name for name in names if re.fullmatch(f"({part})_?({role})|({role})_?({part})", name, re.IGNORECASE)]


def _oriented(X: Matrix, Y: Matrix, label_name: str) -> tuple[Matrix, Matrix]:
    """Return both with a row for each example. If two sizes are shared, the larger counts the examples."""
    n_rows = max(set(X.shape) & set(Y.shape), default=0)
    if not n_rows:
        raise refusal(f"the inputs and {label_name} must share a dimension, got the shapes {X.shape} and {Y.shape}")
    if "target" in label_name.lower():  # by custom it has a row for each label, which decides if it is square
        Y = Y.T
    return X if X.shape[0] == n_rows else X.T, Y if Y.shape[0] == n_rows else Y.T
