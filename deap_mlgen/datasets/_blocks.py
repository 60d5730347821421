"""What the writers share: a dataset's rows, some at a time."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from .._checks import row_chunks
from ._dataset import Dataset

Speller = Callable[[float], str]


def dense_blocks(dataset: Dataset) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for rows in row_chunks(dataset.n_samples, dataset.n_features + dataset.n_labels, cells=1 << 18):
        X, Y = (part if isinstance(part, np.ndarray) else part.toarray() for part in (dataset.X[rows], dataset.Y[rows]))
        yield X, Y


def sparse_rows(dataset: Dataset) -> Iterator[tuple[list[int], list[float], list[int]]]:
    """Yield each row's inputs that are not zero (their columns, and their values), and the labels that it has."""
    from scipy.sparse import csr_matrix

    for start in range(0, dataset.n_samples, 1024):
        X, Y = (csr_matrix(matrix[start : start + 1024], copy=True) for matrix in (dataset.X, dataset.Y))
        X.eliminate_zeros()
        inputs = X.tolil()
        yield from zip(inputs.rows, inputs.data, Y.tolil().rows, strict=True)


def spell_inputs(X: np.ndarray, spellers: Sequence[Speller], missing: str) -> list[list[str]]:
    return [
        [spell(value) if value == value else missing for spell, value in zip(spellers, row, strict=True)]
        for row in X.tolist()
    ]


def code_speller(texts: Sequence[str]) -> Speller:
    return dict[float, str](enumerate(texts)).__getitem__
