"""Changes made to the rows once a hypothesis is known."""

import numpy as np

from ..._checks import row_chunks
from ...hypothesis import Hypothesis

_MOST_DRAWS = 100
_LEAST_BATCH = 1_000


def redraw_unlabeled(hypothesis: Hypothesis, X: np.ndarray, source: np.random.Generator) -> int:
    """Put a new uniform row that has a label in the place of each row that has none. Return how many were replaced.

    The draws are bounded, so a hypothesis that labels almost nothing leaves some rows as they are.
    """
    waiting = np.flatnonzero(~_is_labeled(hypothesis, X))
    n_unlabeled = len(waiting)
    for _ in range(_MOST_DRAWS):
        if not len(waiting):
            break
        drawn = source.random((max(len(waiting), _LEAST_BATCH), X.shape[1]))
        labeled = drawn[_is_labeled(hypothesis, drawn)][: len(waiting)]
        X[waiting[: len(labeled)]] = labeled
        waiting = waiting[len(labeled) :]
    return n_unlabeled - len(waiting)


def flip_labels(Y: np.ndarray, rate: float, source: np.random.Generator, *, allow_unlabeled: bool) -> int:
    """Flip each label in place with chance `rate` (section 5.2). Return how many were flipped."""
    n_flipped = 0
    for rows in row_chunks(*Y.shape):
        flips = source.random(Y[rows].shape) < rate
        if not allow_unlabeled:
            flips[(flips == Y[rows]).all(axis=1)] = False  # these flips would leave the row with no label
        Y[rows] ^= flips
        n_flipped += int(np.count_nonzero(flips))
    return n_flipped


def _is_labeled(hypothesis: Hypothesis, X: np.ndarray) -> np.ndarray:
    labeled = np.empty(len(X), dtype=bool)
    for rows in row_chunks(len(X), len(hypothesis)):
        labeled[rows] = hypothesis.predict(X[rows]).any(axis=1)
    return labeled
