"""From a user's own columns to the unit cube that regions live in."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._common.checks import check_stored_inputs, row_chunks

# More inputs make the search slower, and its regions no more varied.
MAX_SCALED = 128
SCALING_ARRAYS = ("groups", "divisors", "lows", "spans", "limits")
_FAR_WIDTHS = 25
_TAIL = 0.05  # the largest share of a column's values, at either end, that can count as outliers


@dataclass(frozen=True, eq=False, repr=False)
class Scaling:
    """Input `i` of the regions is `(sum(X[:, j] / divisors[j] for j in group i) - lows[i]) / spans[i]`.

    A column that had outliers is first clipped to its floor and its ceiling, and shifted so that 0 stays 0.

    Attributes:
        groups: for each column of `X`, the input that it goes into, or -1 if it is not read.
        divisors: for each column of `X`; 1 where a group is one column.
        lows, spans: for each input, its least value and its range on the rows that the benchmark was made from.
        names: of the columns, if they are known; a frame must not have them in another order.
        limits: a row of `(column, floor, ceiling)` for each column that had outliers.
    """

    groups: NDArray[np.int64]
    divisors: NDArray[np.float64]
    lows: NDArray[np.float64]
    spans: NDArray[np.float64]
    names: tuple[str, ...] = ()
    limits: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 3)))

    def __post_init__(self) -> None:
        for name in SCALING_ARRAYS:
            frozen = np.array(getattr(self, name), dtype=np.int64 if name == "groups" else np.float64)
            frozen.flags.writeable = False
            object.__setattr__(self, name, frozen)
        numbers = np.concatenate([self.divisors, self.spans, self.lows])
        if self.groups.shape != self.divisors.shape or self.lows.shape != self.spans.shape:
            raise ValueError(
                "a scaling needs a group and a divisor for each column, and a low and a span for each group"
            )
        if set(self.groups.tolist()) - {-1} != set(range(self.n_inputs)):
            raise ValueError(f"the groups of a scaling must be -1 or 0 to {self.n_inputs - 1}, and use each input")
        if not (np.isfinite(numbers).all() and self.divisors.all() and self.spans.all()):
            raise ValueError("the numbers of a scaling must be finite, and its divisors and spans must not be 0")

    @property
    def n_features(self) -> int:
        return len(self.groups)

    @property
    def n_inputs(self) -> int:
        return len(self.lows)

    def transform(self, X: Any) -> NDArray[np.float64]:
        """Return the regions' inputs for the rows of `X`. A sparse matrix gives the same bits as a dense one."""
        if hasattr(X, "iloc") and X.ndim == 2:
            self._check_frame(X)
        return (_pool(check_stored_inputs("X", X), self.groups, self.divisors, self.limits) - self.lows) / self.spans

    def _check_frame(self, frame: Any) -> None:
        """Refuse what would turn into other numbers than those that the benchmark holds."""
        places = {name: place for place, name in enumerate(self.names)}
        for place, (name, dtype) in enumerate(frame.dtypes.items()):
            if dtype.kind not in "biuf":
                raise ValueError(
                    f"X's column {name!r} holds {dtype}, which the hypothesis reads as numbers or codes: "
                    "pass a matrix like the benchmark's, such as benchmark.test.X"
                )
            if places.get(str(name), place) != place:
                raise ValueError(f"X has {name!r} as column {place}, and the benchmark as column {places[str(name)]}")

    def __repr__(self) -> str:
        return f"<Scaling of {self.n_features} columns to {self.n_inputs} inputs>"


def fit_scaling(X: Any, ranges: NDArray[np.float64], source: np.random.Generator) -> Scaling:
    """Give the range 0 to 1 to each column that has a range in `ranges`, once its outliers are clipped.

    Past `MAX_SCALED` columns, sum them in groups, with random signs.
    """
    varying, divisors, limits = np.flatnonzero(ranges), np.ones(len(ranges)), []
    groups = np.full(len(ranges), -1)
    is_pooled = len(varying) > MAX_SCALED
    groups[varying] = source.permutation(len(varying)) % MAX_SCALED if is_pooled else range(len(varying))
    columns = X.T if isinstance(X, np.ndarray) else _stored_values(X.tocsc())
    for column in varying:
        floor, ceiling = _inliers(columns[column], X.shape[0])
        if ceiling - floor < ranges[column]:
            limits.append((column, floor, ceiling))
        if is_pooled:
            divisors[column] = (ceiling - floor) * source.choice([-1, 1])
    clipped = np.array(limits).reshape(-1, 3)
    sums = _pool(X, groups, divisors, clipped)
    spans = np.ptp(sums, axis=0)  # 0 where a group's columns cancel
    return Scaling(groups, divisors, sums.min(axis=0), np.where(spans > 0, spans, 1), limits=clipped)


def _stored_values(by_column: Any) -> list[NDArray[Any]]:
    return np.split(by_column.data, by_column.indptr[1:-1])


def _inliers(stored: NDArray[np.float64], n_rows: int) -> tuple[float, float]:
    """Return the least and the greatest of a column's values that lie within one width of its bulk.

    The bulk is the median and all but the tails of the other values, so a column that is mostly 0 keeps its ones.
    """
    nonzero = stored[stored != 0]
    n_zeros = min(n_rows - len(nonzero), len(nonzero) + 1)  # more would not move the median
    values = np.sort(np.append(nonzero, np.zeros(n_zeros)))
    median = values[len(values) // 2]
    others = values[values != median]
    n_tail = min(int(_TAIL * len(others)) + 1, (len(others) - 1) // 2)
    low = min(others[n_tail], median)
    high = max(others[-1 - n_tail], median)
    inliers = values[(values >= low - (high - low)) & (values <= high + (high - low))]
    return _without_far_values(np.unique(inliers))


def _without_far_values(distinct: NDArray[np.float64]) -> tuple[float, float]:
    """Return ends that bring in values far from the densest half, on however many rows: a code such as -9999.

    They stay one width outside the others, and so can still be told from them.
    """
    half = len(distinct) // 2
    widths = distinct[half:] - distinct[:-half]
    first = widths.argmin()
    near = distinct[np.abs(distinct - distinct[first]) <= _FAR_WIDTHS * widths[first]]
    return max(distinct[0], near[0] - np.ptp(near)), min(distinct[-1], near[-1] + np.ptp(near))


def with_unread_columns(scaling: Scaling, names: list[str]) -> Scaling:
    """Return the scaling of these columns, of which those past its own are not read."""
    count = len(names) - scaling.n_features
    groups = np.append(scaling.groups, np.full(count, -1))
    divisors = np.append(scaling.divisors, np.ones(count))
    return replace(scaling, groups=groups, divisors=divisors, names=tuple(names))


def _pool(
    X: Any, groups: NDArray[np.int64], divisors: NDArray[np.float64], limits: NDArray[np.float64]
) -> NDArray[np.float64]:
    from scipy.sparse import csr_array

    if X.shape[1] != len(groups):
        raise ValueError(f"X must have {len(groups)} columns, one for each input, got {X.shape[1]}")
    ends = np.tile([-np.inf, np.inf], (len(groups), 1))
    ends[limits[:, 0].astype(int)] = limits[:, 1:]
    read = np.flatnonzero(groups >= 0)
    pooling = csr_array((np.ones(len(read)), (read, groups[read])), shape=(len(groups), groups.max() + 1))
    sums = np.empty((X.shape[0], pooling.shape[1]))
    for rows in row_chunks(len(sums), len(groups) if isinstance(X, np.ndarray) else sums.shape[1]):
        part = csr_array(X[rows], dtype=np.float64, copy=True)
        part.sum_duplicates()
        floors, ceilings = ends[part.indices].T
        part.data = (part.data.clip(floors, ceilings) - np.clip(0, floors, ceilings)) / divisors[part.indices]
        sums[rows] = (part @ pooling).toarray()  # a sparse product adds in the columns' order, which BLAS does not
    return sums
