"""What the writers share: a dataset's rows, some at a time."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from .._checks import row_chunks
from ._dataset import Dataset

Speller = Callable[[float], str]


def dense_blocks(dataset: Dataset) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for rows in row_chunks(dataset.n_samples, dataset.n_features + dataset.n_labels, cells=1 << 18):
        X = dataset.X[rows]
        yield X if isinstance(X, np.ndarray) else X.toarray(), dataset.Y[rows]


def sparse_rows(dataset: Dataset) -> Iterator[tuple[list[int], list[float], list[int]]]:
    """Yield each row's inputs that are not zero (their columns, and their values), and the labels that it has."""
    X: Any = dataset.X
    for row, labels in enumerate(dataset.Y):
        if isinstance(X, np.ndarray):
            columns, values = np.arange(dataset.n_features), X[row]
        else:
            stored = slice(X.indptr[row], X.indptr[row + 1])
            columns, values = X.indices[stored], X.data[stored]
        kept = values != 0
        yield columns[kept].tolist(), values[kept].tolist(), labels.nonzero()[0].tolist()


def spell_inputs(X: np.ndarray, spellers: Sequence[Speller], missing: str) -> list[list[str]]:
    return [
        [spell(value) if value == value else missing for spell, value in zip(spellers, row, strict=True)]
        for row in X.tolist()
    ]


def code_speller(texts: Sequence[str]) -> Speller:
    return dict[float, str](enumerate(texts)).__getitem__
