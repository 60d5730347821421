"""Reading the parts of one dataset, such as a training file and its test file."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._files import PathLike
from ._dataset import Dataset, assemble, described
from ._labels import find_columns
from ._layout import LIBSVM_FORMATS
from ._matrices import ones_at
from ._read import read_with_layout, warn_of_label_zero


def read_together(paths: Iterable[PathLike], **options: Any) -> list[Dataset]:
    """Read files that are parts of one dataset, with the options of `read_dataset`. Return a dataset for each.

    They get the same inputs and labels, although a file may lack some of the others' LIBSVM indices or tags. If one
    LIBSVM file counts its inputs from 0, all do. Each keeps its own `categories`, which `holdout` matches by text.
    """
    if isinstance(paths, str) or not isinstance(paths, Iterable) or not (paths := list(paths)):
        raise ValueError(f"paths must be a list of one or more paths, got {paths!r}")
    with warnings.catch_warnings(action="ignore"):  # a first look, for what one file settles about the others
        layouts = [read_with_layout(path, options)[1] for path in paths]
    texts = [name for layout in layouts for name in layout.settled.get("nominal", ())]
    zero_based = any(layout.settled.get("zero_based") for layout in layouts)
    parts, is_numbered = [], all(layout.format in LIBSVM_FORMATS for layout in layouts)
    for path, layout in zip(paths, layouts, strict=True):
        shared = {"nominal": texts} if layout.delimiter else {"zero_based": zero_based} if is_numbered else {}
        parts.append(read_with_layout(path, options | shared, is_part=True)[0])
    widest = max(parts, key=lambda part: part.n_features)
    union = sorted({name for part in parts for name in part.label_names}, key=int if is_numbered else str)
    label_names = parts[0].label_names if len(union) == parts[0].n_labels else union
    has_own_labels = not is_numbered and options.get("tags") is None and layouts[0].format != "arff"
    for path, part in zip(paths, parts, strict=True):
        inputs = set() if is_numbered else {*part.feature_names} ^ {*parts[0].feature_names}
        if odd := inputs or (has_own_labels and {*part.label_names} ^ {*parts[0].label_names}):
            raise ValueError(f"{paths[0]} and {path} must have the same columns, and only one has {min(odd)!r}")
    aligned = [_aligned(part, widest, label_names) for part in parts]
    if is_numbered and layouts[0].format == "libsvm":
        warn_of_label_zero(paths[0], aligned, layouts[0])
    return aligned


def _aligned(part: Dataset, widest: Dataset, labels: list[str]) -> Dataset:
    X, inputs = part.X, described(part)
    if part.n_features < widest.n_features:  # only LIBSVM's, which are sparse
        X.resize((part.n_samples, widest.n_features))
        inputs = described(widest)
    elif part.feature_names != widest.feature_names:
        order = find_columns(part.feature_names, widest.feature_names, "the first file")
        X, inputs = X[:, order], [inputs[column] for column in order]
    (rows, columns), places = part.Y.nonzero(), np.array(find_columns(labels, part.label_names, "a file"))
    Y = ones_at(rows, places[columns], (part.n_samples, len(labels)))
    details = {"label_parents": part.label_parents, "relation": part.relation}
    return assemble(X, inputs, Y, label_names=labels, sparse_labels=hasattr(part.Y, "tocsr"), **details)
