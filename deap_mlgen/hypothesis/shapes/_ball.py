"""A ball, or on some of the inputs a cylinder."""

import math
from collections.abc import Iterable
from typing import final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._common.checks import check_integer, check_number
from .._inputs import Extent, check_width
from ._kinds import BALL
from ._shape import CompiledShape


@final
class Ball(CompiledShape):
    """The points within `radius` of `centre`. A negative radius holds none.

    Args:
        inputs: the columns on which the distance is measured; all of them by default.

    Raises:
        ValueError: if a value is not finite, or `inputs` names no column or an unknown one.
    """

    # The rows of its matrix are the centre, a 1 for each input that it reads, and the radius.
    __slots__ = ()

    def __init__(self, centre: ArrayLike, radius: float, inputs: Iterable[int] | None = None) -> None:
        point = np.asarray(centre, dtype=np.float64)
        if point.ndim != 1 or not len(point) or not np.isfinite(point).all():
            raise ValueError(f"the centre of a ball must be a list of finite numbers, got {centre!r:.80}")
        columns = range(len(point)) if inputs is None else inputs
        read = [check_integer("each of a ball's inputs", each, 0, len(point) - 1) for each in columns]
        if not read:
            raise ValueError("a ball must read at least one input")
        matrix = np.zeros((3, len(point)))
        matrix[0, read], matrix[1, read], matrix[2, 0] = point[read], 1, check_number("radius", radius, -1e300)
        self._hold(BALL, matrix)

    @property
    def centre(self) -> NDArray[np.float64]:
        """Read-only, of shape (n_features,); 0 on an input that is not read."""
        return self.matrix[0]

    @property
    def radius(self) -> float:
        return float(self.matrix[2, 0])

    @property
    def inputs(self) -> tuple[int, ...]:
        return tuple(np.flatnonzero(self.inputs_read()).tolist())

    def depth(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return the radius less each row's distance from the centre."""
        return self.radius - np.linalg.norm(
            (check_width(X, self._n_features) - self.centre)[:, self.inputs_read()], axis=1
        )

    def grown(self, amount: float) -> "Ball":
        return Ball(self.centre, self.radius + amount, self.inputs)

    @classmethod
    def random(cls, extent: Extent, rng: np.random.Generator) -> "Ball":
        """Return one that holds up to about half of the rows. Its centre may lie a little outside them."""
        offsets = rng.uniform(-2, 2, len(extent.centre)) * extent.deviations
        variances = extent.deviations**2
        # The mean and the deviation of a uniform row's squared distance from the centre.
        mean = math.fsum(offsets**2 + variances)
        spread = math.fsum(variances * (4 * offsets**2 + 0.8 * variances))
        squared = max(mean - rng.uniform(0, 1.5) * math.sqrt(spread), mean / 20)
        return cls(extent.centre + offsets, math.sqrt(squared))

    @classmethod
    def from_matrix(cls, matrix: NDArray[np.float64]) -> "Ball":
        return cls(matrix[0], matrix[2, 0], np.flatnonzero(matrix[1]))

    def inputs_read(self) -> NDArray[np.bool_]:
        return self.matrix[1] != 0

    def placed(self, columns: NDArray[np.int64], n_features: int) -> "Ball":
        centre = np.zeros(n_features)
        centre[columns] = self.centre
        return Ball(centre, self.radius, columns[self.inputs_read()])

    def __repr__(self) -> str:
        inputs = "" if self.inputs_read().all() else f", inputs={self.inputs}"
        return f"Ball(centre={self.centre.tolist()}, radius={self.radius}{inputs})"
