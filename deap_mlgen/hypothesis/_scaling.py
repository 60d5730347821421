"""From a user's own columns to the unit cube that regions live in."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._common.checks import check_stored_inputs, row_chunks

# More inputs make the search slower, and its regions no more varied.
MAX_SCALED = 128
ARRAYS = ("groups", "divisors", "lows", "spans")


@dataclass(frozen=True, eq=False, repr=False)
class Scaling:
    """Input `i` of the regions is `(sum(X[:, j] / divisors[j] for j in group i) - lows[i]) / spans[i]`.

    Attributes:
        groups: for each column of `X`, the input that it goes into, or -1 if it is not read.
        divisors: for each column of `X`; 1 where a group is one column.
        lows, spans: for each input, its least value and its range on the rows that the benchmark was made from.
        names: of the columns, if they are known; a frame must not have them in another order.
    """

    groups: np.ndarray
    divisors: np.ndarray
    lows: np.ndarray
    spans: np.ndarray
    names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in ARRAYS:
            frozen = np.array(getattr(self, name), dtype=np.int64 if name == "groups" else np.float64)
            if frozen.ndim != 1 or not np.isfinite(frozen).all():
                raise ValueError(f"the {name} of a scaling must be a list of finite numbers")
            frozen.flags.writeable = False
            object.__setattr__(self, name, frozen)
        if len(self.groups) != len(self.divisors) or len(self.lows) != len(self.spans):
            raise ValueError(
                "a scaling needs a group and a divisor for each column, and a low and a span for each group"
            )
        if set(self.groups.tolist()) - {-1} != set(range(self.n_inputs)):
            raise ValueError(f"the groups of a scaling must be -1 or 0 to {self.n_inputs - 1}, and use each input")
        if not (self.divisors.all() and self.spans.all()):
            raise ValueError("the divisors and the spans of a scaling must not be 0")

    @property
    def n_features(self) -> int:
        return len(self.groups)

    @property
    def n_inputs(self) -> int:
        return len(self.lows)

    def transform(self, X: Any) -> np.ndarray:
        """Return the regions' inputs for the rows of `X`. A sparse matrix gives the same bits as a dense one."""
        if hasattr(X, "iloc") and X.ndim == 2:
            self._check_frame(X)
        return (_pool(check_stored_inputs("X", X), self.groups, self.divisors) - self.lows) / self.spans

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


def fit_scaling(X: Any, ranges: np.ndarray, source: np.random.Generator) -> Scaling:
    """Give each column that varies the range 0 to 1. Past `MAX_SCALED`, sum them in groups, with random signs."""
    varying = np.flatnonzero(ranges)
    groups, divisors = np.full(len(ranges), -1), np.ones(len(ranges))
    groups[varying] = np.arange(len(varying))
    if len(varying) > MAX_SCALED:
        groups[varying] = source.permutation(len(varying)) % MAX_SCALED
        divisors[varying] = ranges[varying] * source.choice([-1.0, 1.0], len(varying))
    sums = _pool(X, groups, divisors)
    spans = np.ptp(sums, axis=0)
    return Scaling(groups, divisors, sums.min(axis=0), np.where(spans > 0, spans, 1))  # a group's columns may cancel


def with_unread_columns(scaling: Scaling, names: list[str]) -> Scaling:
    """Return the scaling of these columns, of which those past its own are not read."""
    count = len(names) - scaling.n_features
    groups, divisors = np.append(scaling.groups, np.full(count, -1)), np.append(scaling.divisors, np.ones(count))
    return Scaling(groups, divisors, scaling.lows, scaling.spans, tuple(names))


def _pool(X: Any, groups: np.ndarray, divisors: np.ndarray) -> np.ndarray:
    from scipy.sparse import csr_array

    if X.shape[1] != len(groups):
        raise ValueError(f"X must have {len(groups)} columns, one for each input, got {X.shape[1]}")
    n_groups = groups.max() + 1
    sums = np.empty((X.shape[0], n_groups))
    for rows in row_chunks(len(sums), len(groups) if isinstance(X, np.ndarray) else n_groups):
        part = csr_array(X[rows], dtype=np.float64, copy=True)
        part.sum_duplicates()
        cells = part.tocoo()
        read = groups[cells.col] >= 0
        row, column = cells.row[read].astype(np.int64), cells.col[read]
        # `bincount` adds in the order given, which BLAS would not promise.
        flat = np.bincount(row * n_groups + groups[column], cells.data[read] / divisors[column], sums[rows].size)
        sums[rows] = flat.reshape(-1, n_groups)
    return sums
