"""A plane through the input space, and the labels that a hypothesis gives its points."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from .._common.checks import as_matrix, check_inputs, row_chunks
from .._common.matrices import column_of
from ..hypothesis import Hypothesis, Jitter, Stage, label_inputs


class Plane(NamedTuple):
    """The points that equal `point`, a matrix of one row, but in the two `columns`, which run over `ranges`."""

    point: NDArray[np.float64]
    columns: list[int]
    ranges: list[tuple[float, float]]

    def ticks(self, side: int) -> list[NDArray[np.float64]]:
        return [np.linspace(*each, side) for each in self.ranges]


def columns_read(hypothesis: Hypothesis) -> list[int]:
    if hypothesis.input_scaling is not None:
        return np.flatnonzero(hypothesis.input_scaling.groups >= 0).tolist()
    return np.flatnonzero(label_inputs(hypothesis, (), in_unit_cube=False).any(axis=0)).tolist()


def plane_through(
    X: NDArray[np.float64] | csr_array, columns: list[int], at: ArrayLike | None, in_cube: bool, read: list[int]
) -> Plane:
    """Return the plane through `at`, or through the medians of `X`. With `in_cube`, the inputs `read` fill the cube."""
    n_rows, width = X.shape
    if at is None and in_cube:
        at = np.full(width, 0.5)
    elif at is None:
        at = np.concatenate([np.median(as_matrix("X", X[:, part]), axis=0) for part in row_chunks(width, n_rows)])
    point = check_inputs("at", at if hasattr(at, "toarray") else np.atleast_2d(at))
    if point.shape != (1, width):
        raise ValueError(f"at must be one row of {width} numbers, one for each input, got the shape {point.shape}")
    ranges = []
    for column in columns:
        values = column_of(X, column)
        low, high = (0, 1) if not n_rows or (in_cube and column in read) else (values.min(), values.max())
        ranges.append((low, high) if low < high else (low - 0.5, high + 0.5))
    return Plane(point, columns, ranges)


def takes_draws(hypothesis: Hypothesis) -> bool:
    return hypothesis.is_uncertain and not hypothesis.has_plain_jitter


def probabilities(
    hypothesis: Hypothesis, labels: Sequence[int], plane: Plane, side: int, n_draws: int
) -> NDArray[np.float32]:
    """Return a square image of each label's probability, with the first input across and the second up."""
    # Where no label needs another, the others can go.
    if len(hypothesis.stages) == 1 and not (hypothesis.labeled_only or hypothesis.rules):
        jitter = hypothesis.jitter and Jitter(np.broadcast_to(hypothesis.jitter.scale, len(hypothesis))[labels])
        hypothesis = Hypothesis(
            [hypothesis[label] for label in labels],
            stages=[Stage(len(labels), hypothesis.stages[0].features)],
            n_features=hypothesis.n_features,
            input_scaling=hypothesis.input_scaling,
            n_hidden=hypothesis.n_hidden,
            jitter=jitter,
        )
        labels = range(len(labels))
    # A point is a multiple of each free input, plus 1 times the fixed ones. A text collection needs that sparse.
    basis = np.zeros((3, hypothesis.n_features))
    basis[2] = plane.point
    basis[:, plane.columns] = np.eye(3, 2)
    grid = np.reshape(np.meshgrid(*plane.ticks(side), 1), (3, -1)).T
    images = np.empty((len(labels), len(grid)), dtype=np.float32)
    for rows in row_chunks(len(grid), int(np.count_nonzero(basis)) + len(hypothesis)):
        points = csr_array(grid[rows]) @ csr_array(basis)
        # A call for each point gives them all the same draws, so the borders are smooth.
        parts = [points[[row]] for row in range(points.shape[0])] if takes_draws(hypothesis) else [points]
        images[:, rows] = np.vstack([hypothesis.predict_proba(part, n_draws=n_draws) for part in parts])[:, labels].T
    return images.reshape(-1, side, side)
