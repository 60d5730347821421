"""Reading the parts of one dataset, such as a training file and its test file."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._files import PathLike
from ._dataset import Dataset, rebuilt
from ._labels import ones_at
from ._read import read_with_layout, warn_of_label_zero


def read_together(paths: Iterable[PathLike], **options: Any) -> list[Dataset]:
    """Read files that are parts of one dataset, with the options of `read_dataset`. Return a dataset for each.

    They get the same inputs and labels, although a file may lack some of the others' LIBSVM indices or tags. If one
    LIBSVM file counts its inputs from 0, all do. Each keeps its own `categories`, which `holdout` matches by text.
    """
    if isinstance(paths, str) or not isinstance(paths, Iterable) or not (paths := list(paths)):
        raise ValueError(f"paths must be a list of one or more paths, got {paths!r}")
    with warnings.catch_warnings(action="ignore"):  # a first look, for what one file settles about the others
        settled: dict[str, Any] = {}
        for path in paths:
            layout = read_with_layout(path, **options)[1]
            if "nominal" in layout.settled:
                layout.settled["nominal"] += settled.get("nominal", [])
            settled |= {name: layout.settled[name] for name in layout.settled.keys() & {"zero_based", "nominal"}}
    options |= {name: value for name, value in settled.items() if options.get(name) is None or name == "nominal"}
    parts, layouts = zip(*(read_with_layout(path, **options, is_part=True) for path in paths), strict=True)
    is_numbered = layouts[0].format in ("libsvm", "xmc")
    widest = max(parts, key=lambda part: part.n_features)
    label_names = _union([part.label_names for part in parts], key=int if is_numbered else None)
    has_own_labels = not is_numbered and options.get("tags") is None and layouts[0].format != "arff"
    for path, part in zip(paths, parts, strict=True):
        inputs = set() if is_numbered else {*part.feature_names} ^ {*parts[0].feature_names}
        if odd := inputs or (has_own_labels and {*part.label_names} ^ {*parts[0].label_names}):
            raise ValueError(f"{paths[0]} and {path} must have the same columns, and only one has {min(odd)!r}")
    aligned = [_aligned(part, widest.feature_names, label_names) for part in parts]
    if layouts[0].format == "libsvm":
        warn_of_label_zero(paths[0], aligned, layouts[0])
    return aligned


def _union(lists: Sequence[list[str]], key: Any = None) -> list[str]:
    """Keep the first list's order if it has them all."""
    union = set().union(*lists)
    return lists[0] if len(union) == len(lists[0]) else sorted(union, key=key)


def _aligned(part: Dataset, inputs: list[str], labels: list[str]) -> Dataset:
    X, kinds = part.X, dict(zip(part.feature_names, part.feature_kinds, strict=True))
    if part.n_features < len(inputs):  # only LIBSVM's, which are sparse
        X.resize((part.n_samples, len(inputs)))
    elif part.feature_names != inputs:
        X = X[:, _places(inputs, part.feature_names)]
    rows, columns = part.Y.nonzero()
    Y = ones_at(rows, _places(part.label_names, labels)[columns], (part.n_samples, len(labels)))
    names: dict[str, Any] = {"feature_names": inputs, "label_names": labels}
    return rebuilt(part, X=X, Y=Y, feature_kinds=[kinds.get(name, "numeric") for name in inputs], **names)


def _places(names: list[str], among: list[str]) -> np.ndarray:
    place = {name: at for at, name in enumerate(among)}
    return np.array([place[name] for name in names], dtype=np.int64)
