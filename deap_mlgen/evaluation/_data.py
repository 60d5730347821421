"""The rows and the true labels that an evaluation is given."""

from typing import Any

import numpy as np

from .._common.checks import check_labels
from ..datasets import Dataset, frame_inputs, with_dense_labels


def check_dataset(name: str, dataset: Any) -> Dataset:
    if isinstance(dataset, tuple | list) and len(dataset) == 2:
        dataset = _from_pair(name, *dataset)
    if not isinstance(dataset, Dataset):
        raise ValueError(f"{name} must be a Dataset, such as read_dataset(path), or a pair (X, Y), got {dataset!r:.80}")
    if not dataset.n_labels:
        raise ValueError(f"{name} has no labels")
    if np.isinf(dataset.X if isinstance(dataset.X, np.ndarray) else dataset.X.data).any():
        rows, columns = (abs(dataset.X) == np.inf).nonzero()
        raise ValueError(
            f"{name} has an infinite value for the input {dataset.feature_names[columns[0]]!r} in row {rows[0]}: "
            "replace it with a number, or with NaN for a missing one"
        )
    return with_dense_labels(dataset)


def check_truth(truth: Any, dataset: Dataset, rows: str) -> np.ndarray:
    """Return the labels to score against."""
    if truth is None:
        return dataset.Y
    if isinstance(truth, str):
        raise ValueError(
            f"truth must be None, a matrix of labels, or 'clean' where holdout is given a Benchmark, got {truth!r}; "
            "for one split of a benchmark, pass benchmark.clean['train'] or the like"
        )
    if (labels := check_labels("truth", truth)).shape != dataset.Y.shape:
        raise ValueError(f"truth must have the shape of the labels of {rows}, {dataset.Y.shape}, got {labels.shape}")
    columns = [str(column) for column in getattr(truth, "columns", ())]
    if columns != dataset.label_names and set(columns) == set(dataset.label_names):
        raise ValueError(f"truth has the labels of {rows} in another order; reorder its columns")
    return labels


def _from_pair(name: str, X: Any, Y: Any) -> Dataset:
    """Keep the names of data frames, and the text columns of `X`."""
    known: dict[str, Any] = {"label_names": getattr(Y, "columns", None)}
    if hasattr(X, "iloc") and hasattr(Y, "iloc") and not X.index.equals(Y.index) and set(X.index) == set(Y.index):
        raise ValueError(f"X and Y of {name} have the same index in a different order; pass Y.loc[X.index], or arrays")
    if hasattr(X, "select_dtypes"):
        inputs = frame_inputs(X)
        X = inputs.X
        known |= {field: getattr(inputs, field) for field in ("feature_names", "categories", "feature_kinds")}
    try:
        return Dataset(X, Y, **known)
    except ValueError as error:
        raise ValueError(f"{name} must be a Dataset or a pair (X, Y): {error}") from None
