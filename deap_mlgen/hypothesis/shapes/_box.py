"""A box whose sides follow the axes."""

from typing import final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._inputs import Extent, check_width
from ._kinds import BOX
from ._shape import CompiledShape

_MOST_NARROW_SIDES = 6


@final
class Box(CompiledShape):
    """The points with `low <= x <= high` in every input. An infinite bound leaves its side open.

    Raises:
        ValueError: if the lengths disagree, a bound is NaN or infinite on the wrong side, or every side is open.
    """

    __slots__ = ()
    _UNREAD = (-np.inf,), (np.inf,)

    def __init__(self, low: ArrayLike, high: ArrayLike) -> None:
        lows = np.asarray(low, dtype=np.float64)
        highs = np.asarray(high, dtype=np.float64)
        if lows.ndim != 1 or lows.shape != highs.shape:
            raise ValueError(f"a box needs a low and a high for each input, got {lows.shape} and {highs.shape}")
        matrix = np.vstack([lows, highs])
        if not ((lows < np.inf).all() and (highs > -np.inf).all() and np.isfinite(matrix).any()):
            raise ValueError("a box needs a finite bound, and no NaN, no low of infinity and no high of minus infinity")
        self._hold(BOX, matrix)

    @property
    def low(self) -> NDArray[np.float64]:
        """Read-only, of shape (n_features,)."""
        return self.matrix[0]

    @property
    def high(self) -> NDArray[np.float64]:
        """Read-only, of shape (n_features,)."""
        return self.matrix[1]

    def depth(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return each row's distance inside the side that it is least far inside."""
        rows = check_width(X, self._n_features)
        return np.minimum(rows - self.low, self.high - rows).min(axis=1)

    def grown(self, amount: float) -> "Box":
        return Box(self.low - amount, self.high + amount)

    @classmethod
    def random(cls, extent: Extent, rng: np.random.Generator) -> "Box":
        """Return one that is narrow in a few inputs, or in all that it must read, and holds 5% to 50% of the rows."""
        n_features = len(extent.centre)
        spans = extent.highs - extent.lows
        margins = rng.uniform(0.05, 0.6, (2, n_features)) * np.where(spans > 0, spans, 1)
        low = extent.lows - margins[0]
        high = extent.highs + margins[1]
        n_narrow = min(rng.integers(2, _MOST_NARROW_SIDES + 1), n_features)
        narrow = np.arange(extent.n_needed) if extent.n_needed else rng.permutation(n_features)[:n_narrow]
        weights = rng.uniform(0.3, 1, len(narrow))
        shares = (0.05 * 10 ** rng.random()) ** (weights / weights.sum())
        starts = np.clip(rng.uniform(-0.25, 1.25 - shares), 0, 1 - shares)
        width = 12**0.5 * extent.deviations[narrow]  # of a uniform input
        first = extent.centre[narrow] + (starts - 0.5) * width
        low[narrow] = np.where(starts > 0, first, low[narrow])
        high[narrow] = np.where(starts < 1 - shares, first + shares * width, high[narrow])
        return cls(low, high)

    @classmethod
    def from_matrix(cls, matrix: NDArray[np.float64]) -> "Box":
        return cls(*matrix)

    def inputs_read(self) -> NDArray[np.bool_]:
        return np.any(np.isfinite(self.matrix), axis=0)

    def __repr__(self) -> str:
        return f"Box(low={self.low.tolist()}, high={self.high.tolist()})"
