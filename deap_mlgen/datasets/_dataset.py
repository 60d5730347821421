"""A multilabel dataset."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._checks import LABEL_DTYPE, as_matrix, check_labels


class Dataset:
    """Inputs `X` (an array of floats, or CSR if given sparse) and labels `Y` (a dense array of 0 and 1).

    Names default to `x0, x1, ...` and `y0, y1, ...`.

    Raises:
        ValueError: if the shapes or the names disagree, or a label is not 0 or 1.
    """

    def __init__(
        self, X: Any, Y: Any, *, feature_names: Iterable[str] | None = None, label_names: Iterable[str] | None = None
    ) -> None:
        self.X: Any = X.tocsr() if hasattr(X, "tocsr") else as_matrix("X", X, dtype=np.float64)
        self.Y: np.ndarray = check_labels("Y", Y).astype(LABEL_DTYPE, copy=False)
        if self.X.shape[0] != len(self.Y):
            raise ValueError(f"X and Y must have the same number of rows, got {self.X.shape[0]} and {len(self.Y)}")
        self.feature_names = _names("feature_names", feature_names, "x", self.n_features)
        self.label_names = _names("label_names", label_names, "y", self.n_labels)

    @property
    def n_samples(self) -> int:
        return len(self.Y)

    @property
    def n_features(self) -> int:
        return self.X.shape[1]

    @property
    def n_labels(self) -> int:
        return self.Y.shape[1]

    def __repr__(self) -> str:
        return f"<Dataset of {self.n_samples} rows, {self.n_features} inputs and {self.n_labels} labels>"


def _names(argument: str, given: Iterable[str] | None, prefix: str, count: int) -> list[str]:
    if given is None:
        return [f"{prefix}{index}" for index in range(count)]
    names = [str(name) for name in given]
    if isinstance(given, str) or len(names) != count:
        found = repr(given) if isinstance(given, str) else len(names)
        raise ValueError(f"{argument} must be a list of {count} names, one for each column, got {found}")
    if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
        raise ValueError(f"{argument} must all differ, got {repeated[0]!r} more than once")
    return names
