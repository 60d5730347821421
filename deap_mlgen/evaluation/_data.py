"""The rows and the true labels that an evaluation is given."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from .._common.checks import check_labels
from .._common.hierarchy import Groups
from ..datasets import SPLITS, Dataset, frame_inputs, rebuilt, with_dense_labels, with_inputs
from ..generator import Benchmark
from ..measures import check_same_order
from ._preparation import codes_of
from ._unlearnable import unlearnable_inputs


def check_dataset(name: str, dataset: Any) -> Dataset:
    if isinstance(dataset, tuple | list) and len(dataset) == 2:
        dataset = _from_pair(name, *dataset)
    if not isinstance(dataset, Dataset):
        raise ValueError(f"{name} must be a Dataset, such as read_dataset(path), or a pair (X, Y), got {dataset!r:.80}")
    if not dataset.n_labels:
        raise ValueError(f"{name} has no labels")
    rows, columns = (abs(dataset.X) == np.inf).nonzero()
    if len(rows):
        raise ValueError(
            f"{name} has an infinite value for the input {dataset.feature_names[columns[0]]!r} in row {rows[0]}: "
            "replace it with a number, or with NaN for a missing one"
        )
    return with_dense_labels(dataset)


def _from_pair(name: str, X: Any, Y: Any) -> Dataset:
    """Keep the names of data frames, and the text columns of `X`."""
    check_same_order(X, Y, f"X and Y of {name}")
    label_names = getattr(Y, "columns", None)
    try:
        if isinstance(X, pd.DataFrame):
            return rebuilt(frame_inputs(X), Y=Y, label_names=label_names)
        return Dataset(X, Y, label_names=label_names)
    except ValueError as error:
        raise ValueError(f"{name} must be a Dataset or a pair (X, Y): {error}") from None


def check_truth(truth: Any, dataset: Dataset, rows: str) -> NDArray[np.int32]:
    """Return the labels to score against."""
    if truth is None:
        return dataset.Y
    if isinstance(truth, str):
        raise ValueError(
            f"truth must be None, a matrix of labels, or 'clean' where you have given a Benchmark, got {truth!r}; "
            "for one split of a benchmark, pass benchmark.clean['train'] or the like"
        )
    labels = check_labels("truth", truth)
    if labels.shape != dataset.Y.shape:
        raise ValueError(f"truth must have the shape of the labels of {rows}, {dataset.Y.shape}, got {labels.shape}")
    columns = list(map(str, getattr(truth, "columns", ())))
    if columns != dataset.label_names and set(columns) == set(dataset.label_names):
        raise ValueError(f"truth has the labels of {rows} in another order; reorder its columns")
    return labels


def exclusive_groups(data: object) -> Groups:
    """Return the groups of a benchmark. A dataset records none."""
    return data.hypothesis.rules.exclusive if isinstance(data, Benchmark) and data.hypothesis.rules else ()


def check_splits(given: Any) -> dict[str, Dataset]:
    """Return the datasets (train, validation, test) by name, without a validation set that is None or empty."""
    if not isinstance(given, tuple | list) or len(given) != len(SPLITS):
        raise ValueError(
            f"benchmark must be a Benchmark or the datasets (train, validation, test), got {given!r:.80}; "
            "for one dataset, use cross_validate"
        )
    sets: dict[str, Dataset] = {}
    for split, each in zip(SPLITS, given, strict=True):
        if split == "validation" and each is None:
            continue
        dataset = check_dataset(f"the {split} set", each)
        if dataset.n_samples:
            sets[split] = _matched(split, dataset, sets["train"]) if sets else dataset
        elif split != "validation":
            raise ValueError(f"the {split} set has no rows")
    return sets


def _matched(split: str, dataset: Dataset, train: Dataset) -> Dataset:
    """Check a set against the training set, and return it with that set's codes."""
    for what, names, expected in (
        ("input", dataset.feature_names, train.feature_names),
        ("label", dataset.label_names, train.label_names),
    ):
        if len(names) != len(expected):
            raise ValueError(f"the {split} set has {len(names)} {what}s, and the train set has {len(expected)}")
        for name, other in zip(names, expected, strict=True):
            if name != other:
                raise ValueError(f"the {split} set has the {what} {name!r} where the train set has {other!r}")
    differing = dataset.categories.keys() ^ train.categories.keys()
    if differing:
        raise ValueError(f"the input {min(differing)!r} is text in only one of the train and {split} sets")
    check_groups_apart(train.groups, dataset.groups, f"the train and {split} sets")
    return dataset if dataset.categories == train.categories else _recoded(dataset, train)


def _recoded(dataset: Dataset, train: Dataset) -> Dataset:
    """Return the dataset with the training set's codes. A value that the training set lacks becomes missing."""
    X = dataset.X.tolil() if sparse.issparse(dataset.X) else dataset.X.copy()
    for name, texts in dataset.categories.items():
        if texts != train.categories[name]:
            column = dataset.feature_names.index(name)
            code_of: dict[str | None, int] = {text: code for code, text in enumerate(train.categories[name])}
            new_codes = np.array([code_of.get(text, np.nan) for text in (*texts, None)])
            X[:, column] = new_codes[codes_of(dataset.X, column)]
    return rebuilt(dataset, X=X, categories=train.categories)


def check_groups_apart(first: NDArray[Any] | None, second: NDArray[Any] | None, parts: str) -> None:
    shared = set() if first is None or second is None else set(first) & set(second)
    if shared:
        raise ValueError(
            f"{parts} both have rows of the group {min(map(str, shared))!r}, which would inflate the scores; keep "
            "each group on one side, as BalancedKFold does, or give no groups"
        )


def unused_inputs(datasets: list[Dataset], preprocess: bool) -> dict[str, str]:
    """Return the inputs that no learner may see, each with what it holds, and say so."""
    names = datasets[0].feature_names
    if not preprocess and names == [f"x{column}" for column in range(len(names))]:
        return {}  # a bare matrix, whose columns the user's own pipeline picks by their places
    unused = unlearnable_inputs(*datasets)
    listed = ", ".join(f"{name!r} ({holds})" for name, holds in unused.items())
    if unused and len(unused) == len(names):
        raise ValueError(
            f"there is no input to learn from, since row numbers and free text are not used: {listed}. "
            "Add other inputs, or turn text into numbers first, such as with scikit-learn's TfidfVectorizer"
        )
    if unused:
        warnings.warn(f"these inputs are not used by any learner: {listed}", stacklevel=3)
    return unused


def without_inputs(dataset: Dataset, unused: dict[str, str]) -> Dataset:
    if not unused:
        return dataset
    return with_inputs(dataset, [column for column, name in enumerate(dataset.feature_names) if name not in unused])
