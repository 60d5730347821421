"""Rows that must have a label."""

import numpy as np

from ..._checks import row_chunks
from ...hypothesis import Hypothesis
from ._distributions import Distribution

_MOST_DRAWS = 100
_LEAST_BATCH = 1_000


def redraw_unlabeled(
    hypothesis: Hypothesis, X: np.ndarray, distribution: Distribution, source: np.random.Generator
) -> int:
    """Put a new row that has a label in the place of each row that has none. Return how many were replaced.

    The draws are bounded, so a hypothesis that labels almost nothing leaves some rows as they are.
    """
    waiting = np.flatnonzero(~_is_labeled(hypothesis, X))
    n_unlabeled = len(waiting)
    for _ in range(_MOST_DRAWS):
        if not len(waiting):
            break
        drawn = distribution.draw(source, max(len(waiting), _LEAST_BATCH))
        labeled = drawn[_is_labeled(hypothesis, drawn)][: len(waiting)]
        X[waiting[: len(labeled)]] = labeled
        waiting = waiting[len(labeled) :]
    return n_unlabeled - len(waiting)


def _is_labeled(hypothesis: Hypothesis, X: np.ndarray) -> np.ndarray:
    labeled = np.empty(len(X), dtype=bool)
    for rows in row_chunks(len(X), len(hypothesis)):
        labeled[rows] = hypothesis._by_label(X[rows]).any(axis=0)
    return labeled
