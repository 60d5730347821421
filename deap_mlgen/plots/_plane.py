"""A plane through the input space, and the labels that a hypothesis gives its points."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._common.checks import check_inputs, row_chunks
from ..hypothesis import Hypothesis, Stage, label_inputs


class Plane(NamedTuple):
    """The points that equal `point` but in the two `columns`, which run over `ranges`."""

    point: np.ndarray
    columns: list[int]
    ranges: list[tuple[float, float]]

    def ticks(self, side: int) -> list[np.ndarray]:
        return [np.linspace(low, high, side) for low, high in self.ranges]


def columns_read(hypothesis: Hypothesis) -> list[int]:
    if hypothesis.input_scaling is not None:
        return np.flatnonzero(hypothesis.input_scaling.groups >= 0).tolist()
    return np.flatnonzero(label_inputs(hypothesis, (), in_unit_cube=False).any(axis=0)).tolist()


def dense_columns(X: Any, columns: Any) -> np.ndarray:
    return X[:, columns] if isinstance(X, np.ndarray) else X[:, columns].toarray()


def plane_through(hypothesis: Hypothesis, X: Any, columns: list[int], at: Any, in_cube: bool) -> Plane:
    """Return the plane through `at`, or through the medians of `X`. With `in_cube`, the inputs fill the unit cube."""
    width = hypothesis.n_features
    if X is None and hypothesis.input_scaling is not None:
        raise ValueError("this hypothesis reads inputs of your own, whose ranges it does not know; pass its Benchmark")
    if at is not None:
        point = check_inputs("at", at if hasattr(at, "toarray") else np.atleast_2d(at))
        if point.shape != (1, width):
            raise ValueError(f"at must be one row of {width} numbers, one for each input, got the shape {point.shape}")
    elif in_cube:
        point = np.full(width, 0.5)
    else:
        parts = row_chunks(width, X.shape[0])
        point = np.concatenate([np.median(dense_columns(X, part), axis=0) for part in parts])
    ranges = [(0.0, 1.0)] * 2
    if X is not None:
        both, read = dense_columns(X, columns), columns_read(hypothesis)
        for side, (low, high) in enumerate(zip(both.min(axis=0), both.max(axis=0), strict=True)):
            if not in_cube or columns[side] not in read:
                ranges[side] = (low, high) if low < high else (low - 0.5, high + 0.5)
    return Plane(point.ravel(), columns, ranges)


def probabilities(hypothesis: Hypothesis, labels: Sequence[int], plane: Plane, side: int, n_draws: int) -> np.ndarray:
    """Return a square image of each label's probability, with the first input across and the second up."""
    from scipy.sparse import csr_array

    hypothesis, places = _only(hypothesis, labels)
    grid = np.column_stack([each.ravel() for each in np.meshgrid(*plane.ticks(side))])
    rest = plane.point.copy()
    rest[plane.columns] = 0
    base, spread = csr_array(rest[None]), csr_array(([1.0, 1.0], ([0, 1], plane.columns)), shape=(2, len(rest)))
    images = np.empty((len(places), len(grid)), dtype=np.float32)
    for rows in row_chunks(len(grid), base.nnz + len(hypothesis)):
        # Sparse, since a text collection may have 100,000 columns.
        points = base[np.zeros(len(grid[rows]), dtype=int)] + csr_array(grid[rows]) @ spread
        # A call for each point gives them all the same draws, so the borders are smooth.
        parts = [points[[row]] for row in range(points.shape[0])] if hypothesis.n_hidden else [points]
        images[:, rows] = np.vstack([hypothesis.predict_proba(part, n_draws=n_draws) for part in parts])[:, places].T
    return images.reshape(-1, side, side)


def _only(hypothesis: Hypothesis, labels: Sequence[int]) -> tuple[Hypothesis, list[int]]:
    """Leave out the other labels, if these do not depend on them. Return where these then are."""
    stage_of = [stage for stage in hypothesis.stages for _ in range(stage.n_labels)]
    if hypothesis.labeled_only or len({stage_of[label] for label in labels}) > 1 or stage_of[labels[0]].labels:
        return hypothesis, list(labels)
    part = Hypothesis(
        [hypothesis[label] for label in labels],
        stages=[Stage(len(labels), stage_of[labels[0]].features)],
        n_features=hypothesis.n_features,
        input_scaling=hypothesis.input_scaling,
        n_hidden=hypothesis.n_hidden,
    )
    return part, list(range(len(labels)))
