"""Input rows, laid out for the kernels."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._common.aligned import aligned_zeros
from .._common.checks import LABEL_DTYPE, check_inputs
from ._jitter import Jitter


class Extent(NamedTuple):
    """Where the rows lie, in each input."""

    centre: np.ndarray
    deviations: np.ndarray
    lows: np.ndarray
    highs: np.ndarray
    n_needed: int = 0  # the first inputs, which a shape that is drawn on them must really depend on

    def of(self, columns: np.ndarray) -> "Extent":
        return Extent(*(values[columns] for values in self[:4]))


class Inputs:
    """A private copy of one or more splits. `rows` has a line for each input, so that kernels vectorise over rows.

    A label takes one bit for each row. Every split starts a new 64-bit word, at `bounds`, and `real_rows` has a bit
    for each row that is not padding. Any `jitter` is that of the run of `labels` that will be asked for, and `keys` has
    each split's keys to it.
    """

    def __init__(
        self,
        splits: Sequence[np.ndarray],
        jitter: Jitter | None = None,
        keys: Sequence[NDArray[np.float64]] = (),
        labels: slice = slice(0),
    ) -> None:
        self.jitter, self.keys, self.labels = jitter, keys, labels
        self.n_features: int = splits[0].shape[1]
        self.n_rows = np.array([len(split) for split in splits], dtype=np.int64)
        self.bounds = np.concatenate([[0], np.cumsum(-(-self.n_rows // 64))])
        self.rows = np.zeros((self.n_features, 64 * self.bounds[-1]))
        for place, split in zip(self.splits, splits, strict=True):
            place[:] = split.T
        self.is_real = np.concatenate([np.arange(n + -n % 64) < n for n in self.n_rows])
        self.real_rows = np.packbits(self.is_real, bitorder="little").view(np.uint64)
        self.centre = self.rows.sum(axis=1) / max(self.n_rows.sum(), 1)

    @cached_property
    def centred(self) -> NDArray[np.float32]:
        """The `rows` less their centre, in single precision."""
        centred = aligned_zeros(self.rows.shape, np.float32)
        with np.errstate(over="ignore"):
            np.subtract(self.rows, self.centre[:, None], out=centred)
        centred[:, ~self.is_real] = 0
        return centred

    @cached_property
    def offsets(self) -> NDArray[np.float32]:
        """What the jitter adds to the depths, as a line for each label. With no jitter there are no lines."""
        if self.jitter is None:
            return np.empty((0, 0), np.float32)
        keys = np.zeros(len(self.is_real))
        keys[self.is_real] = np.concatenate(self.keys)
        return self.jitter.offsets(keys, self.labels)

    @cached_property
    def reach(self) -> float:
        """The largest size of a centred value."""
        return float(np.abs(self.centred).max(initial=0))

    @cached_property
    def digest(self) -> str:
        """Names these very rows, in any process."""
        digest = hashlib.sha256(f"{self.n_features} {self.n_rows.tolist()}".encode())
        digest.update(self.rows.data)
        if self.jitter is not None:
            digest.update(f"{self.jitter} {self.labels}".encode() + np.concatenate(self.keys).tobytes())
        return digest.hexdigest()[:32]

    @property
    def splits(self) -> list[np.ndarray]:
        """The part of `rows` that each split fills."""
        return [self.rows[:, 64 * first : 64 * first + n] for first, n in zip(self.bounds, self.n_rows, strict=False)]

    @cached_property
    def extent(self) -> Extent:
        lines = (line[self.is_real] for line in self.rows)
        return Extent(self.centre, *np.array([(line.std(), line.min(), line.max()) for line in lines]).T.copy())

    @cached_property
    def matrix(self) -> NDArray[np.float64]:
        """The rows that are not padding, as a user's shape takes them."""
        matrix = self.rows.T[self.is_real]
        matrix.flags.writeable = False
        return matrix

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("centred", "matrix", "offsets")}

    def pack(self, labels: Sequence[NDArray[Any]]) -> NDArray[np.uint64]:
        """Turn a label matrix for each split into a bitset for each label."""
        lines = np.zeros((labels[0].shape[1], len(self.is_real)), bool)
        lines[:, self.is_real] = np.vstack(labels).T
        return np.packbits(lines, axis=1, bitorder="little").view(np.uint64)

    def unpack(self, columns: np.ndarray, split: int = 0, most_rows: int | None = None) -> np.ndarray:
        """Turn a bitset for each label into the label matrix of one split, or of its first rows."""
        n_rows = min(self.n_rows[split], most_rows or self.n_rows[split])
        return unpack_bits(columns[:, self.bounds[split] : self.bounds[split + 1]], n_rows)


def unpack_bits(columns: NDArray[np.uint64], n_rows: int) -> NDArray[np.int32]:
    """Turn a bitset for each label into a label matrix."""
    lines = np.unpackbits(np.ascontiguousarray(columns).view(np.uint8), axis=1, count=n_rows, bitorder="little")
    return lines.T.astype(LABEL_DTYPE, order="C")


def check_width(X: ArrayLike, n_features: int) -> NDArray[np.float64]:
    rows = check_inputs("X", X)
    if rows.shape[1] != n_features:
        raise ValueError(f"X must have {n_features} columns, one for each input, got {rows.shape[1]}")
    return rows
