"""What the writers share: a dataset's rows as text, some at a time."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from .._common.checks import as_matrix, row_chunks
from ._dataset import Dataset
from ._matrices import csr

Speller = Callable[[float], str]


def dense_lines(dataset: Dataset, spellers: Sequence[Speller], missing: str, gap: str, is_meka: bool) -> Iterator[str]:
    """Yield rows with `gap` between their cells. The labels come last, except in MEKA's."""
    for rows in row_chunks(dataset.n_samples, dataset.n_features + dataset.n_labels, cells=1 << 18):
        X, Y = as_matrix("X", dataset.X[rows]), as_matrix("Y", dataset.Y[rows])
        # Labels are most of the cells, and NumPy spells them far faster than a loop does.
        labels = np.full((len(Y), 2 * Y.shape[1] - 1), ord(gap), dtype=np.uint8)
        labels[:, ::2] = Y + ord("0")
        for row, text in zip(X.tolist(), labels, strict=True):
            cells = [spell(value) if value == value else missing for spell, value in zip(spellers, row, strict=True)]
            cells.insert(0 if is_meka else len(cells), text.tobytes().decode())
            yield gap.join(cells) + "\n"


def sparse_rows(dataset: Dataset) -> Iterator[tuple[list[int], list[float], list[int]]]:
    """Yield each row's inputs that are not zero (their columns, and their values), and the labels that it has."""
    for start in range(0, dataset.n_samples, 1024):
        X, Y = (csr(matrix[start : start + 1024], copy=True) for matrix in (dataset.X, dataset.Y))
        X.eliminate_zeros()
        inputs = X.tolil()
        yield from zip(inputs.rows, inputs.data, Y.tolil().rows, strict=True)


def code_speller(texts: Sequence[str]) -> Speller:
    return dict[float, str](enumerate(texts)).__getitem__


def spell_number(value: float) -> str:
    """Return the shortest text that reads back exactly, in Java too."""
    return repr(value).removesuffix(".0").replace("inf", "Infinity").replace("nan", "NaN")
