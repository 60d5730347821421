"""MATLAB files with a matrix of inputs and a matrix of labels, or a pair of them for each split."""

import math
import re
from typing import Any

import numpy as np

from .._dataset import Dataset
from .._limits import check_arrays, check_counts
from .._matrices import csr, stack_rows, stored
from .._messages import option, refusal, warn
from .._options import SPLITS, Options
from .._source import Source

_INPUTS, _LABELS = "data|features?|feats?|fea|x", "targets?|labels?|gnd|y"
_PARTS = {"": "", "train": "train(ing)?|trn?|app", "validation": "val(id(ation)?)?", "test": "test(ing)?|te?|tst|gen"}


def read_matlab(source: Source, options: Options) -> Dataset:
    from scipy import io, sparse

    with source.binary("MATLAB file") as file:
        listed = [entry for entry in io.whosmat(file) if entry[2] not in ("cell", "struct", "char", "object")]
        check_arrays(8 * sum(math.prod(shape) for _, shape, kind in listed if kind != "sparse"))
        names = [name for name, shape, _ in listed if len(shape) == 2 and max(shape) > 1]
        matrices = {name: each for name, each in io.loadmat(file, variable_names=names).items() if name in names}
        for matrix in filter(sparse.issparse, matrices.values()):
            matrix.check_format()  # SciPy would follow a wrong index out of its arrays
    pairs = [_oriented(matrices[x], matrices[y], x, y) for x, y in _choose(matrices, options)]
    if len({(X.shape[1], Y.shape[1]) for X, Y in pairs}) > 1:
        raise refusal(f"its splits have different columns; choose one with {option('split')}")
    check_counts(rows=sum(X.shape[0] for X, _ in pairs), inputs=pairs[0][0].shape[1], labels=pairs[0][1].shape[1])
    X, Y = stack_rows([X for X, _ in pairs]), stack_rows([csr(Y) for _, Y in pairs])
    values = {*np.unique(Y.data).tolist(), *[0] * (Y.nnz < math.prod(Y.shape))}
    if not (values <= {0, 1} or values <= {-1, 1}) or X.dtype.kind not in "biuf":
        raise refusal(f"expected real inputs, and labels of 0 and 1 or of -1 and 1, found {list(values)[:5]}")
    return Dataset(X, Y > 0, sparse_labels=options.sparse_labels)


def _choose(matrices: dict[str, Any], options: Options) -> list[tuple[str, str]]:
    """Return the names of the inputs and the labels, for each part that is to be read."""
    names = list(matrices)
    if isinstance(options.labels, list):
        others = [name for name in names if [name] != options.labels]
        inputs = others if len(others) == 1 else _named(others, _INPUTS, "")
        if len(inputs) == 1 and len(others) < len(names):
            return [(inputs[0], options.labels[0])]
    found = {part: (_named(names, _INPUTS, words), _named(names, _LABELS, words)) for part, words in _PARTS.items()}
    pairs = {part: (x[0], y[0]) for part, (x, y) in found.items() if len(x) == len(y) == 1}
    if "" in pairs and "test" in pairs and "train" not in pairs:  # X and Y beside Xt and Yt
        pairs["train"] = pairs.pop("")
    binary = [bool(np.isin(stored(each), (-1, 0, 1)).all()) for each in matrices.values() if not pairs]
    if sorted(binary) == [False, True]:
        pairs[""] = names[binary.index(False)], names[binary.index(True)]
    parts = [options.split] if options.split else [""] if "" in pairs else SPLITS
    if options.labels is not None or not (chosen := [pairs[part] for part in parts if part in pairs]):
        expected = f"{options.split or 'a pair of'} matrices with names such as data and target, or X and Y"
        way_out = f"name the matrix of labels in {option('labels')}, as a list of one name"
        raise refusal(f"expected {expected}, found {', '.join(names) or 'none'}; {way_out}")
    return chosen


def _named(names: list[str], role: str, part: str) -> list[str]:
    return [name for name in names if re.fullmatch(f"({part})_?({role})|({role})_?({part})", name, re.IGNORECASE)]


def _oriented(X: Any, Y: Any, x_name: str, y_name: str) -> tuple[Any, Any]:
    """Return both with a row for each example. By custom, a `target` has a row for each label."""
    ways = (Y.T, Y) if "target" in y_name.lower() else (Y, Y.T)
    fitting = [(inputs, labels) for inputs in (X, X.T) for labels in ways if inputs.shape[0] == labels.shape[0]]
    if not fitting:
        raise refusal(f"{x_name} and {y_name} must share a dimension, got the shapes {X.shape} and {Y.shape}")
    if len(fitting) > 1:
        reading = f"a row of {x_name} and a {'row' if fitting[0][1] is Y else 'column'} of {y_name}"
        warn(f"the shapes {X.shape} and {Y.shape} fit in two ways; {reading} are read as one example")
    return fitting[0]
